package acp

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core/support/textfile"
)

const (
	// maxMessage leaves room for dozens of screenshots in one prompt.
	maxMessage = 128 << 20
	// maxForSDK is below the 10 MiB at which the SDK drops the connection.
	maxForSDK = 8 << 20
	// heldKey names, in a prompt's _meta, the content that was too large to pass through the SDK.
	heldKey = "kcode/held"
)

// transport stands between the streams and the SDK, and does what that leaves undone: it answers lines
// that are not JSON, carries large prompts, and knows which requests still await their reply.
type transport struct {
	out     io.Writer
	writing sync.Mutex

	mu sync.Mutex
	// unanswered counts the editor's requests that have no reply yet. answered is signalled at each reply.
	unanswered int
	answered   chan struct{}
	held       map[string]json.RawMessage
}

// envelope is what tells a request, a notification and a reply apart.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
}

func (e envelope) hasID() bool { return e.ID != nil && string(e.ID) != "null" }

func newTransport(out io.Writer) *transport {
	return &transport{out: out, answered: make(chan struct{}, 1), held: map[string]json.RawMessage{}}
}

// Write takes one whole message from the SDK.
func (t *transport) Write(message []byte) (int, error) {
	n, err := t.send(message)
	var e envelope
	if json.Unmarshal(message, &e) == nil && e.Method == "" {
		t.count(-1)
		select {
		case t.answered <- struct{}{}:
		default:
		}
	}
	return n, err
}

func (t *transport) send(message []byte) (int, error) {
	t.writing.Lock()
	defer t.writing.Unlock()
	return t.out.Write(message)
}

func (t *transport) count(change int) (unanswered int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unanswered += change
	return t.unanswered
}

func (t *transport) awaitReplies(timeout time.Duration) {
	for late := time.After(timeout); t.count(0) > 0; {
		select {
		case <-t.answered:
		case <-late:
			return
		}
	}
}

// refuse answers a message that the SDK never sees. A nil id is written as null.
func (t *transport) refuse(id json.RawMessage, code int, message string) {
	reply := map[string]any{"jsonrpc": "2.0", "id": id, "error": sdk.NewRequestError(code, message, nil)}
	line, _ := json.Marshal(reply)    // id is valid JSON
	_, _ = t.send(append(line, '\n')) // the editor has gone, which read will find
}

// read hands each line of in to the SDK, until in ends.
func (t *transport) read(in io.Reader, to io.Writer) error {
	lines := bufio.NewReaderSize(in, 64<<10)
	for {
		line, tooLong, err := readLine(lines)
		if tooLong {
			t.refuse(leadingID(line), codeInvalidRequest, "the message is over the limit of 128 MiB; attach less")
		} else if line = t.admit(line); line != nil {
			if _, err := to.Write(append(line, '\n')); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// readLine returns the next line, or only its start if it is too long.
func readLine(r *bufio.Reader) (line []byte, tooLong bool, err error) {
	for {
		part, err := r.ReadSlice('\n')
		tooLong = tooLong || len(line)+len(part) > maxMessage
		if !tooLong {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tooLong, err
		}
	}
}

// leadingID returns the ID of a message that was cut off, if that came before the cut.
func leadingID(start []byte) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(start))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return nil
	}
	for {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return nil
		}
		if key == "id" {
			return value
		}
	}
}

// admit returns what the SDK is to get for a line, or nil.
func (t *transport) admit(line []byte) []byte {
	line = bytes.TrimSpace(textfile.TrimBOM(line))
	if len(line) == 0 {
		return nil
	}
	var e envelope
	if err := json.Unmarshal(line, &e); err != nil {
		if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON {
			t.refuse(nil, codeParse, "the line is not JSON: "+err.Error())
		} else {
			t.refuse(nil, codeInvalidRequest, "a message must be one JSON-RPC object")
		}
		return nil
	}
	if len(line) > maxForSDK && e.Method == sdk.AgentMethodSessionPrompt {
		line = t.hold(e, line)
	}
	isRequest := e.Method != "" && e.hasID()
	if len(line) > maxForSDK {
		if isRequest {
			t.refuse(e.ID, codeInvalidRequest, "the message is over the limit of 8 MiB, which only a prompt may pass")
		}
		return nil
	}
	if isRequest {
		t.count(1)
	}
	return line
}

// hold keeps a large prompt's content, and returns a small request that refers to it.
func (t *transport) hold(e envelope, line []byte) []byte {
	var request struct {
		Params struct {
			SessionID string          `json:"sessionId"`
			Prompt    json.RawMessage `json:"prompt"`
		} `json:"params"`
	}
	if json.Unmarshal(line, &request) != nil || !e.hasID() {
		return line
	}
	token := rand.Text()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held[token] = request.Params.Prompt
	params := map[string]any{"sessionId": request.Params.SessionID, "prompt": []any{}, "_meta": map[string]string{heldKey: token}}
	small, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": e.ID, "method": e.Method, "params": params}) // the ID is valid JSON
	return small
}

// content returns a prompt's content, wherever that is.
func (t *transport) content(req sdk.PromptRequest) (blocks []sdk.ContentBlock, err error) {
	var token string
	_ = json.Unmarshal(req.Meta[heldKey], &token) // most prompts have none
	t.mu.Lock()
	raw, held := t.held[token]
	delete(t.held, token)
	t.mu.Unlock()
	if !held {
		return req.Prompt, nil
	}
	if err := json.Unmarshal(raw, &blocks); err != nil {
		return nil, invalid("the prompt cannot be read: %v", err)
	}
	return blocks, nil
}
