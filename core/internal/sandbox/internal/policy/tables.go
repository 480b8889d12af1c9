package policy

// Each table is a list of words. A path starts from /, from ~, or from a variable, and one whose variable
// is not set is passed over. The XDG variables and those in defaults have their usual defaults.

// systemFolders may be read, apart from the files that not every user may read.
const systemFolders = `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /nix /gnu /snap /sys /proc /var/cache /var/empty
	/var/lib/dpkg /var/lib/apt /var/lib/rpm /var/lib/pacman /var/lib/snapd /var/lib/gems /var/lib/ghc /var/lib/texmf /var/lib/sss/mc
	/var/lib/ca-certificates /var/lib/dbus /run/systemd/resolve /run/systemd/userdb /run/resolvconf /run/NetworkManager
	/run/utmp /run/current-system /run/opengl-driver /home/linuxbrew/.linuxbrew /mnt/wsl/resolv.conf`

// installed is the one of those that holds only programs and their data, whatever their modes.
const installed = "/usr"

// configured are those in which other programs keep their settings, and so their secrets.
const configured = `/etc /opt`

// tempFolders are shared with the user's other programs.
const tempFolders = `/tmp /var/tmp /dev/shm $TMPDIR`

// defaults gives the variables that tools take from the home folder when they are not set.
const defaults = `XDG_CACHE_HOME=~/.cache XDG_CONFIG_HOME=~/.config XDG_DATA_HOME=~/.local/share XDG_STATE_HOME=~/.local/state
	GOPATH=~/go CARGO_HOME=~/.cargo RUSTUP_HOME=~/.rustup GRADLE_USER_HOME=~/.gradle`

// toolchains may be read, apart from their secrets. So may what PATH names.
const toolchains = `$GOROOT $GOPATH/bin $GOBIN ~/sdk $RUSTUP_HOME $CARGO_HOME/bin $CARGO_HOME/env $CARGO_HOME/.crates.toml
	$CARGO_HOME/.crates2.json $JAVA_HOME ~/.sdkman ~/.jdks $GRADLE_USER_HOME/jdks $ANDROID_HOME $ANDROID_SDK_ROOT $FLUTTER_ROOT
	$VIRTUAL_ENV $CONDA_PREFIX $PYTHONPATH $PYENV_ROOT ~/.pyenv ~/.virtualenvs ~/miniconda3 ~/anaconda3 ~/miniforge3 ~/micromamba
	~/.conda/envs ~/.pixi ~/.rye $NVM_DIR ~/.nvm ~/.volta ~/.fnm ~/.nodenv ~/.bun/bin ~/.bun/install/global ~/.deno/bin ~/.npm-global
	~/.yarn/bin $PNPM_HOME $NODE_PATH ~/.node_modules ~/.rbenv ~/.rvm ~/.rubies ~/.gem/ruby $GEM_HOME $GEM_PATH ~/perl5 $PERL5LIB
	~/.asdf ~/.tool-versions ~/.ghcup ~/.opam ~/.elan ~/.juliaup ~/.mix/archives ~/.dotnet $DOTNET_ROOT ~/.swiftly ~/.linuxbrew
	~/.nix-profile ~/.luarocks ~/R $R_LIBS_USER ~/.local/bin ~/.local/lib ~/.local/include ~/.local/pipx ~/.fonts ~/.terminfo
	$XDG_DATA_HOME/uv/python $XDG_DATA_HOME/uv/tools $XDG_DATA_HOME/pipx $XDG_DATA_HOME/virtualenvs $XDG_DATA_HOME/pypoetry
	$XDG_DATA_HOME/mise $XDG_DATA_HOME/fnm $XDG_DATA_HOME/pnpm $XDG_DATA_HOME/gem $XDG_DATA_HOME/fonts $XDG_DATA_HOME/man
	$XDG_CACHE_HOME/ms-playwright $XDG_CACHE_HOME/puppeteer $XDG_CACHE_HOME/Cypress $XDG_CACHE_HOME/pre-commit
	$LD_LIBRARY_PATH $LIBRARY_PATH $CPATH $PKG_CONFIG_PATH $CMAKE_PREFIX_PATH $PIP_FIND_LINKS
	$SSL_CERT_FILE $SSL_CERT_DIR $CURL_CA_BUNDLE $REQUESTS_CA_BUNDLE $NODE_EXTRA_CA_CERTS $GIT_SSL_CAINFO $PIP_CERT
	~/.gitconfig ~/.gitignore ~/.gitignore_global ~/.gitattributes ~/.gitmessage ~/.git-templates $XDG_CONFIG_HOME/git $GIT_CONFIG_GLOBAL`

// caches may be read and written.
const caches = `$GOCACHE $GOMODCACHE $GOPATH/pkg/mod $GOPATH/pkg/sumdb $XDG_CACHE_HOME/go-build $XDG_CACHE_HOME/gopls
	$XDG_CACHE_HOME/goimports $XDG_CACHE_HOME/golangci-lint $GOLANGCI_LINT_CACHE $XDG_CACHE_HOME/staticcheck
	$CARGO_HOME/registry $CARGO_HOME/git $CARGO_TARGET_DIR $XDG_CACHE_HOME/sccache $XDG_CACHE_HOME/ccache ~/.ccache $CCACHE_DIR
	~/.npm $npm_config_cache $NPM_CONFIG_CACHE $XDG_CACHE_HOME/node $XDG_CACHE_HOME/node-gyp $XDG_CACHE_HOME/yarn ~/.yarn/berry
	$XDG_CACHE_HOME/pnpm $XDG_DATA_HOME/pnpm/store $XDG_STATE_HOME/pnpm ~/.pnpm-store ~/.bun/install/cache $XDG_CACHE_HOME/deno
	$XDG_CACHE_HOME/typescript $XDG_CACHE_HOME/prisma $XDG_CACHE_HOME/pip $PIP_CACHE_DIR $XDG_CACHE_HOME/uv $UV_CACHE_DIR
	$XDG_CACHE_HOME/pypoetry $XDG_CACHE_HOME/pipenv $XDG_CACHE_HOME/pdm $XDG_CACHE_HOME/black $XDG_CACHE_HOME/pylint
	$XDG_CACHE_HOME/matplotlib $XDG_CACHE_HOME/fontconfig $XDG_DATA_HOME/virtualenv $XDG_CACHE_HOME/virtualenv
	~/.m2/repository ~/.m2/wrapper $GRADLE_USER_HOME/caches $GRADLE_USER_HOME/wrapper $GRADLE_USER_HOME/daemon $GRADLE_USER_HOME/native
	$GRADLE_USER_HOME/.tmp $GRADLE_USER_HOME/notifications $GRADLE_USER_HOME/workers ~/.ivy2/cache ~/.sbt/boot $XDG_CACHE_HOME/coursier
	~/.nuget/packages $XDG_DATA_HOME/NuGet ~/.bundle/cache $XDG_CACHE_HOME/gem $XDG_CACHE_HOME/rubocop_cache $XDG_CACHE_HOME/composer
	~/.hex/packages ~/.pub-cache/hosted ~/.cabal/packages ~/.cabal/store $XDG_CACHE_HOME/cabal $XDG_CACHE_HOME/zig $XDG_CACHE_HOME/dune
	$XDG_CACHE_HOME/clangd $XDG_CACHE_HOME/bazel $XDG_CACHE_HOME/bazelisk $XDG_CACHE_HOME/mise ~/.julia/compiled`

// cacheFiles are caches that are single files, in folders that are none.
const cacheFiles = `$CARGO_HOME/.package-cache $CARGO_HOME/.package-cache-mutate
	$CARGO_HOME/.global-cache $CARGO_HOME/.global-cache-journal`

// toolSettings may be read unless they hold a login.
const toolSettings = `$XDG_CONFIG_HOME/go/env $GOENV $CARGO_HOME/config $CARGO_HOME/config.toml ~/.npmrc ~/.yarnrc ~/.yarnrc.yml
	$XDG_CONFIG_HOME/pnpm ~/.bunfig.toml ~/.pip $XDG_CONFIG_HOME/pip $PIP_CONFIG_FILE $XDG_CONFIG_HOME/uv ~/.pydistutils.cfg
	$XDG_CONFIG_HOME/pypoetry/config.toml $XDG_CONFIG_HOME/ruff $XDG_CONFIG_HOME/matplotlib ~/.condarc ~/.m2/settings.xml
	~/.m2/toolchains.xml $GRADLE_USER_HOME/gradle.properties $GRADLE_USER_HOME/init.d ~/.gemrc ~/.bundle/config ~/.rspec
	~/.nuget/NuGet $XDG_CONFIG_HOME/mise $XDG_CONFIG_HOME/rustfmt $XDG_CONFIG_HOME/fontconfig $XDG_CONFIG_HOME/fd ~/.curlrc ~/.wgetrc
	~/.sqliterc ~/.inputrc ~/.editorconfig ~/.ripgreprc $RIPGREP_CONFIG_PATH ~/.gitconfig.local`

// incidentalFiles are what programs touch in passing, and work without.
const incidentalFiles = `$XDG_CONFIG_HOME/go/telemetry $XDG_CONFIG_HOME/configstore $XDG_CONFIG_HOME/nextjs-nodejs
	$XDG_CONFIG_HOME/astro $XDG_CONFIG_HOME/turborepo $XDG_CACHE_HOME/checkpoint-nodejs ~/.netrc ~/.wget-hsts ~/.lesshst ~/.viminfo
	~/.bash_history ~/.python_history ~/.node_repl_history ~/.sqlite_history ~/.psql_history /tmp/hsperfdata_$USER`

// searchedUpwards are the names that tools look for in each folder above the one they work in.
const searchedUpwards = `.editorconfig .gitignore .ignore .rgignore .fdignore .tool-versions .python-version .node-version .nvmrc
	.ruby-version go.work go.mod Cargo.toml rust-toolchain rust-toolchain.toml rustfmt.toml .rustfmt.toml clippy.toml package.json
	pnpm-workspace.yaml tsconfig.json jsconfig.json .browserslistrc .prettierrc pyproject.toml setup.cfg tox.ini pytest.ini ruff.toml
	.clang-format .clang-tidy global.json Directory.Build.props`

// programFolders each hold one folder for each program.
const programFolders = `$XDG_CACHE_HOME $XDG_CONFIG_HOME $XDG_DATA_HOME $XDG_STATE_HOME`
