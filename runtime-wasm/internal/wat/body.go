package wat

// body encodes a function's code, or a constant expression.
type body struct {
	*parser
	constant bool
	locals   types
	names    map[string]uint32

	out []byte
	// waiting holds the encoding of each folded instruction until its operands have been encoded.
	waiting []byte
	depth   int

	stack  []byte
	frames []frame
	// labels gives the innermost frame of each label. The function's own frame, 0, has none.
	labels map[string]int
}

// sequence reads instructions, flat or folded, up to a ")". Blocks that open in it must end in it.
func (b *body) sequence() {
	floor := len(b.frames)
	for b.tok.kind != tokClose {
		switch {
		case b.tok.kind == tokOpen:
			b.folded()
		case b.tok.text == "end" || b.tok.text == "else":
			if len(b.frames) == floor {
				b.tok.fail("this %s has no block to end", b.tok)
			}
			b.endFlat(b.next())
		default:
			b.emit(b.instruction())
		}
	}
	if len(b.frames) > floor {
		opener := b.top().opener
		opener.fail(`this %s has no "end"`, opener)
	}
}

func (b *body) endFlat(keyword token) {
	if id := b.id(); id.text != "" && id.text != b.top().label {
		id.fail("%s is not the label of the block that ends here", id)
	}
	if keyword.text == "else" {
		b.enterElse(keyword)
	} else {
		b.leave(keyword)
	}
}

// folded reads one instruction in parentheses, with its operands.
func (b *body) folded() {
	b.next()
	b.depth++
	if b.depth > maxDepth {
		b.tok.fail("%s is inside more than %d instructions: use the flat form", b.tok, maxDepth)
	}
	in := b.instruction()
	if in.code != opBlock && in.code != opLoop {
		for b.tok.kind == tokOpen && (in.code != opIf || !b.at("then")) {
			b.folded()
		}
	}
	b.emit(in)
	switch in.code {
	case opBlock, opLoop:
		b.sequence()
		b.leave(b.tok)
	case opIf:
		b.arms()
	}
	b.close()
	b.depth--
}

func (b *body) arms() {
	b.mustOpen("then")
	b.sequence()
	b.close()
	keyword := b.ahead
	if b.open("else") {
		b.enterElse(keyword)
		b.sequence()
		b.close()
	}
	b.leave(b.tok)
}

// finish ends the outermost frame.
func (b *body) finish() { b.leave(b.tok) }

// emit checks an instruction and moves its encoding to the output.
func (b *body) emit(in instruction) {
	if b.constant {
		b.checkConstant(in)
	}
	b.out = append(b.out, b.waiting[in.start:]...)
	b.waiting = b.waiting[:in.start]
	b.check(in)
}
