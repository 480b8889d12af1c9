package wat

// frame is a block that has not ended.
type frame struct {
	signature
	opener token
	label  string
	// outer is the frame that the label meant before this one.
	outer int
	// height is the size of the stack below the block.
	height int
	// elseEnd is the length of the output just after the block's "else", or 0.
	elseEnd int
	// unreachable is set after an instruction that never falls through. Any operand is then at hand.
	unreachable bool
}

func (b *body) top() *frame { return &b.frames[len(b.frames)-1] }

// check applies an instruction to the stack of types.
func (b *body) check(in instruction) {
	switch in.code {
	case opBlock, opLoop, opIf:
		if in.code == opIf {
			b.pop(in.name, i32)
		}
		b.pop(in.name, in.params)
		b.enter(in.name, in.label, in.signature)
		return
	case opDrop:
		in.params = unknown
	case opSelect:
		t := max(b.peek(1), b.peek(2))
		if t.isReference() {
			in.name.fail("%s of references must state its (result ...)", in.name)
		}
		in.signature = signature{t + t + i32, t}
	case opRefIsNull:
		in.signature = (signature{funcref, i32})
		if b.peek(0) == externref {
			in.params = externref
		}
	}
	b.pop(in.name, in.params)
	for _, takes := range in.targets {
		if len(takes) != len(in.targets[0]) {
			in.name.fail("the labels of this %s take %s and %s", in.name, in.targets[0], takes)
		}
		b.need(in.name, takes)
	}
	b.push(in.name, in.results)
	switch in.code {
	case opUnreachable, opBr, opBrTable, opReturn:
		b.stack, b.top().unreachable = b.stack[:b.top().height], true
	}
}

func (b *body) checkConstant(in instruction) {
	switch in.code {
	case opI32Const, opI64Const, opF32Const, opF64Const, opRefNull, opRefFunc, opGlobalGet:
	default:
		in.name.fail("%s is not a constant", in.name)
	}
}

// operands returns the top n types of the current block's stack, or all of them if it has fewer.
func (b *body) operands(n int) []byte { return b.stack[max(b.top().height, len(b.stack)-n):] }

// peek returns the type that has depth others above it.
func (b *body) peek(depth int) types {
	if found := b.operands(depth + 1); len(found) > depth {
		return types(found[:1])
	}
	return unknown
}

// holds reports whether the stack ends in want.
func (b *body) holds(want types) bool {
	found := b.operands(len(want))
	if len(found) < len(want) && !b.top().unreachable {
		return false
	}
	want = want[len(want)-len(found):]
	for i, t := range found {
		if t != want[i] && t != unknown[0] && want[i] != unknown[0] {
			return false
		}
	}
	return true
}

func (b *body) need(user token, want types) {
	if !b.holds(want) {
		user.fail("%s needs %s, but the stack has %s", user, want, types(b.operands(len(want))))
	}
}

func (b *body) pop(user token, want types) {
	b.need(user, want)
	b.stack = b.stack[:len(b.stack)-len(b.operands(len(want)))]
}

func (b *body) push(user token, results types) {
	if b.stack = append(b.stack, results...); len(b.stack) > maxOperands {
		user.fail("%s puts more than %d values on the stack", user, maxOperands)
	}
}

func (b *body) enter(opener, label token, s signature) {
	f := frame{signature: s, opener: opener, label: label.text, height: len(b.stack)}
	if f.label != "" {
		if b.labels == nil {
			b.labels = map[string]int{}
		}
		f.outer, b.labels[f.label] = b.labels[f.label], len(b.frames)
	}
	b.frames = append(b.frames, f)
	b.push(opener, s.params)
}

// endArm checks that the stack holds the block's results and no more, and empties it.
func (b *body) endArm(at token) {
	f := b.top()
	if len(b.stack)-f.height > len(f.results) || !b.holds(f.results) {
		what := "the " + f.opener.String()
		if b.constant {
			what = "the constant"
		}
		const shown = 8
		at.fail("%s must give %s at this %s, but the stack has %s", what, f.results, at, types(b.operands(len(f.results)+shown)))
	}
	b.stack, f.unreachable = b.stack[:f.height], false
}

func (b *body) enterElse(keyword token) {
	f := b.top()
	if f.opener.text != "if" || f.elseEnd != 0 {
		keyword.fail(`this %s has no "if"`, keyword)
	}
	b.endArm(keyword)
	b.push(keyword, f.params)
	b.out = append(b.out, opElse)
	f.elseEnd = len(b.out)
}

func (b *body) leave(at token) {
	b.endArm(at)
	f := *b.top()
	switch {
	case b.constant:
	case f.opener.text == "if" && f.elseEnd == 0 && f.params != f.results:
		f.opener.fail(`this %s gives %s, so it needs an "else"`, f.opener, f.results)
	case f.elseEnd == len(b.out): // an empty else is left out
		b.out = b.out[:len(b.out)-1]
	}
	if f.label != "" {
		b.labels[f.label] = f.outer
	}
	b.frames = b.frames[:len(b.frames)-1]
	b.push(at, f.results)
	b.out = append(b.out, opEnd)
}
