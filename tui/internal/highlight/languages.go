package highlight

import (
	"slices"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

func toLineEnd(open string) enclosure { return enclosure{open: open, color: styled.Comment} }

// between encloses any number of lines, with no escapes.
func between(open, close string, color styled.Color) enclosure {
	return enclosure{open: open, close: close, color: color, manyLines: true}
}

func quoted(mark string) enclosure {
	return enclosure{open: mark, close: mark, color: styled.String, escapes: true}
}

func longQuoted(mark string) enclosure {
	e := quoted(mark)
	e.manyLines = true
	return e
}

func languages() []*language {
	var (
		of      = func(e ...enclosure) []enclosure { return e }
		with    = slices.Concat[[]enclosure]
		quotes  = of(quoted(`"`), quoted("'"))
		triples = of(longQuoted(`"""`), longQuoted("'''"))
		block   = of(between("/*", "*/", styled.Comment))
		slashes = with(of(toLineEnd("//")), block)
		hash    = of(toLineEnd("#"))
		likeC   = with(slashes, quotes)
		shell   = with(hash, of(longQuoted(`"`), between("'", "'", styled.String)))
	)
	const (
		flow    = "if else for while do switch case default break continue return "
		catches = "try catch finally throw "
		access  = "public private protected static "
		cWords  = flow + "goto sizeof typedef struct union enum const volatile static extern inline register restrict auto "
		cTypes  = "void bool char short int long float double signed unsigned size_t ssize_t int8_t int16_t int32_t int64_t " +
			"uint8_t uint16_t uint32_t uint64_t uintptr_t"
		sized   = "i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 bool "
		jsWords = flow + catches + "function class extends const let var new delete typeof instanceof in of this super import export " +
			"from as async await yield static void debugger "
		jsValues = "true false null undefined NaN Infinity"
	)
	scripts := with(likeC, of(longQuoted("`")))
	return []*language{
		{
			names:      "go golang",
			enclosures: with(likeC, of(between("`", "`", styled.String))),
			keywords: "if else for range switch select case default fallthrough break continue goto return go defer package import func type " +
				"struct interface map chan const var",
			types: "any bool byte comparable complex64 complex128 error float32 float64 int int8 int16 int32 int64 rune string uint uint8 " +
				"uint16 uint32 uint64 uintptr",
			constants: "true false nil iota",
		},
		{names: "c h", enclosures: likeC, traits: directives, keywords: cWords, types: cTypes, constants: "true false NULL"},
		{
			names:      "c++ cpp cc cxx hpp hh hxx cu ino",
			enclosures: likeC,
			traits:     directives | capitalTypes | shortChars,
			keywords: cWords + catches + access + "class namespace using template typename virtual override final friend operator new delete " +
				"this explicit mutable constexpr consteval noexcept decltype concept requires co_await co_return co_yield",
			types:     cTypes,
			constants: "true false nullptr NULL",
		},
		{
			names:      "c# cs csharp",
			enclosures: with(slashes, of(between(`"""`, `"""`, styled.String), between(`@"`, `"`, styled.String)), quotes),
			traits:     directives,
			keywords: flow + catches + access + "foreach in out ref is as using namespace class struct record interface enum delegate event " +
				"internal abstract sealed partial virtual override readonly const new this base var async await yield get set init " +
				"typeof lock where when",
			types:     "void bool byte char short int long uint ulong float double decimal string object dynamic",
			constants: "true false null",
		},
		{
			names:       "java groovy gradle",
			enclosures:  with(slashes, triples, quotes),
			annotations: "@",
			traits:      capitalTypes,
			keywords: flow + catches + access + "throws package import class interface enum record extends implements abstract final sealed " +
				"permits synchronized volatile transient native new this super instanceof assert var def yield",
			types:     "void boolean byte char short int long float double",
			constants: "true false null",
		},
		{
			names:       "kotlin kt kts",
			enclosures:  with(slashes, triples, quotes),
			annotations: "@",
			traits:      capitalTypes,
			constants:   "true false null",
			keywords: catches + "if else when for while do break continue return fun val var class object interface enum data sealed open " +
				"abstract override public private protected internal companion const lateinit suspend inline import package is in as by " +
				"this super typealias init",
		},
		{
			names:       "scala sc sbt",
			enclosures:  with(slashes, triples, quotes),
			annotations: "@",
			traits:      capitalTypes | shortChars,
			constants:   "true false null",
			keywords: catches + "if then else match case for while do yield return def val var lazy class object trait enum extends with " +
				"given using implicit sealed abstract final override private protected import package new type this super",
		},
		{
			names:       "swift",
			enclosures:  with(slashes, triples[:1], quotes[:1]),
			annotations: "@",
			traits:      capitalTypes | directives,
			constants:   "true false nil",
			keywords: flow + catches + "guard repeat defer in where func let var class struct enum protocol extension actor init deinit self " +
				"super import public private fileprivate internal open static final override mutating throws async await some any as is " +
				"typealias",
		},
		{
			names:       "dart",
			enclosures:  with(slashes, triples, quotes),
			annotations: "@",
			traits:      capitalTypes,
			constants:   "true false null",
			keywords: flow + catches + "class mixin enum extends implements with abstract final const var late required static factory import " +
				"export new this super async await yield in is as get set",
			types: "void bool int double num dynamic",
		},
		{
			names: "rust rs",
			enclosures: with(slashes, of(between(`r#"`, `"#`, styled.String), longQuoted(`"`), quoted("'"),
				enclosure{open: "#[", close: "]", color: styled.Function})),
			traits: capitalTypes | shortChars,
			keywords: "if else match for while loop break continue return in fn let mut const static struct enum union trait impl type mod " +
				"use pub crate self super as where move ref dyn async await unsafe extern",
			types:     sized + "char str",
			constants: "true false",
		},
		{
			names:       "zig",
			enclosures:  with(of(toLineEnd("//"), enclosure{open: `\\`, color: styled.String}), quotes),
			annotations: "@",
			traits:      capitalTypes,
			keywords: "if else switch for while break continue return fn const var pub struct enum union error try catch defer errdefer " +
				"orelse and or comptime inline extern export packed test unreachable",
			types:     sized + "void type anytype anyerror noreturn",
			constants: "true false null undefined",
		},
		{
			names:       "javascript js jsx mjs cjs node",
			enclosures:  scripts,
			annotations: "@",
			traits:      capitalTypes | regexLiterals,
			keywords:    jsWords,
			constants:   jsValues,
		},
		{
			names:       "typescript ts tsx mts cts",
			enclosures:  scripts,
			annotations: "@",
			traits:      capitalTypes | regexLiterals,
			constants:   jsValues,
			keywords: jsWords + access + "interface type enum namespace declare implements abstract readonly override keyof infer satisfies " +
				"is",
			types: "string number boolean bigint symbol object any unknown never",
		},
		{
			names:       "python py pyi python3 starlark bzl",
			enclosures:  with(hash, triples, quotes),
			annotations: "@",
			traits:      capitalTypes,
			keywords: "if elif else match case for while break continue pass return yield def lambda class import from as try except finally " +
				"raise assert with and or not in is del global nonlocal async await",
			types:     "int float str bytes bool list dict set tuple object self cls",
			constants: "True False None",
		},
		{
			names:      "ruby rb rake gemspec gemfile rakefile",
			enclosures: with(hash, quotes),
			variables:  "@$",
			traits:     capitalTypes | hereDocuments,
			constants:  "true false nil",
			keywords: "if elsif else unless case when then while until for in do end break next return yield def class module begin rescue " +
				"ensure raise retry and or not self super require include extend private attr_reader attr_accessor",
		},
		{
			names:      "php",
			enclosures: with(likeC, hash),
			variables:  "$",
			traits:     capitalTypes | hereDocuments,
			keywords: flow + catches + access + "elseif foreach as match function fn class interface trait enum extends implements abstract " +
				"final readonly const new use namespace echo require require_once include instanceof yield",
			types:     "int float string bool array void mixed callable self",
			constants: "true false null",
		},
		{
			names:      "perl pl pm",
			enclosures: with(hash, quotes),
			variables:  "$@%",
			traits:     hereDocuments | spacedMarks,
			constants:  "undef",
			keywords: "if elsif else unless while until for foreach do last next return sub my our local use require package and or not eq ne " +
				"die print",
		},
		{
			names:     "lua luau",
			constants: "true false nil",
			enclosures: with(of(between("--[[", "]]", styled.Comment), toLineEnd("--"), between("[[", "]]", styled.String),
				between("[=[", "]=]", styled.String)), quotes),
			keywords: "if then elseif else end for in while do repeat until break goto return function local and or not",
		},
		{
			names:       "elixir ex exs",
			enclosures:  with(hash, triples, quotes),
			annotations: "@",
			traits:      capitalTypes,
			constants:   "true false nil",
			keywords: "if else unless case cond with for when do end fn def defp defmodule defmacro defstruct import alias require use try " +
				"rescue receive after raise and or not in",
		},
		{
			names:      "haskell hs",
			enclosures: with(of(between("{-", "-}", styled.Comment), toLineEnd("--")), quotes),
			traits:     capitalTypes | shortChars,
			keywords: "if then else case of let in where do module import qualified as hiding data type newtype class instance deriving " +
				"forall",
		},
		{
			names:      "r",
			enclosures: with(hash, quotes),
			constants:  "TRUE FALSE NULL NA NaN Inf",
			keywords:   "if else for in while repeat break next function return",
		},
		{
			names:      "sql psql mysql sqlite postgres postgresql",
			enclosures: with(of(toLineEnd("--"), between("'", "'", styled.String)), block),
			traits:     caseless,
			keywords: "select distinct from where group by having order asc desc limit offset join inner left right full outer cross on using " +
				"as union all with insert into values update set delete returning create alter drop table index view trigger add column " +
				"constraint primary foreign key references unique check default cascade and or not in is like between exists case when " +
				"then else end if begin commit rollback over partition",
			types: "int integer smallint bigint serial numeric decimal real float boolean char varchar text blob bytea date time timestamp " +
				"timestamptz uuid json jsonb",
			constants: "true false null",
		},
		{
			names:      "bash sh shell zsh ksh console shellsession bashrc zshrc profile",
			enclosures: shell,
			variables:  "$",
			traits:     commands | spacedMarks | hereDocuments,
			keywords:   "if then elif else fi for in while until do done case esac function time return exit export local readonly declare",
		},
		{
			names:      "powershell ps1 pwsh",
			enclosures: with(of(between("<#", "#>", styled.Comment), between(`"`, `"`, styled.String)), shell),
			variables:  "$",
			traits:     caseless | commands | spacedMarks,
			keywords:   flow + catches + "elseif foreach in function param",
		},
		{
			names:      "docker dockerfile containerfile",
			enclosures: with(hash, quotes),
			variables:  "$",
			traits:     spacedMarks | hereDocuments | dashedWords,
			keywords:   "FROM AS RUN CMD ENTRYPOINT COPY ADD ENV ARG LABEL EXPOSE VOLUME USER WORKDIR SHELL HEALTHCHECK STOPSIGNAL ONBUILD",
		},
		{
			names:      "make makefile gnumakefile mk just justfile",
			enclosures: with(hash, quotes, of(enclosure{open: "$(", close: ")", color: styled.Type})),
			variables:  "$",
			keyEnds:    ":=?+",
			traits:     dashedWords | spacedMarks,
			keywords:   "ifeq ifneq ifdef ifndef else endif define endef include export override",
		},
		{names: "json jsonc json5 jsonl ndjson ipynb ron", enclosures: with(slashes, quotes[:1]), keyEnds: ":", constants: "true false null"},
		{
			names:       "yaml yml",
			enclosures:  with(hash, quotes),
			keyEnds:     ":",
			annotations: "&*",
			traits:      dashedWords | spacedMarks,
			constants:   "true false null",
		},
		{
			names: "toml",
			enclosures: with(hash, of(longQuoted(`"""`), between("'''", "'''", styled.String), quoted(`"`),
				enclosure{open: "'", close: "'", color: styled.String})),
			keyEnds:   "=",
			traits:    dashedWords | sections,
			constants: "true false inf nan",
		},
		{
			names:      "ini cfg conf env properties editorconfig gitconfig service",
			enclosures: with(hash, of(toLineEnd(";")), quotes),
			keyEnds:    "=",
			traits:     dashedWords | sections | spacedMarks,
			constants:  "true false",
		},
		{
			names:      "hcl tf tfvars terraform",
			enclosures: with(slashes, hash, quotes[:1]),
			keyEnds:    "=",
			traits:     hereDocuments,
			constants:  "true false null",
			keywords:   "resource data variable output locals module provider terraform dynamic for in if",
			types:      "string number bool any",
		},
		{
			names:      "nix",
			enclosures: with(hash, block, of(longQuoted(`"`), between("''", "''", styled.String))),
			keyEnds:    "=",
			traits:     dashedWords,
			keywords:   "let in with rec inherit import if then else assert",
			constants:  "true false null",
		},
		{
			names:      "proto protobuf",
			enclosures: likeC,
			traits:     capitalTypes,
			constants:  "true false",
			keywords: "syntax edition package import option message enum service rpc returns stream oneof map repeated optional required " +
				"reserved",
			types: "bool string bytes float double int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64",
		},
		{
			names:       "graphql gql",
			enclosures:  with(hash, triples[:1], quotes[:1]),
			variables:   "$",
			annotations: "@",
			traits:      capitalTypes,
			constants:   "true false null",
			keywords:    "query mutation subscription fragment on type input interface union enum scalar schema extend implements",
		},
		{
			names:       "css scss less",
			enclosures:  with(block, quotes),
			keyEnds:     ":",
			variables:   "$",
			annotations: "@",
			traits:      dashedWords,
			keywords:    "important",
		},
		{
			names:      "wat wast wasm",
			enclosures: of(toLineEnd(";;"), between("(;", ";)", styled.Comment), quoted(`"`)),
			variables:  "$",
			traits:     dashedWords,
			keywords: "module import export func param result local global memory table data elem type start mut block loop if then else end " +
				"br br_if call return",
			types: "i32 i64 f32 f64 funcref externref",
		},
	}
}
