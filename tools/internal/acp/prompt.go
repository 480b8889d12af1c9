package acp

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

// maxEmbedded is the most of one embedded file that the model gets, in bytes.
const maxEmbedded = 4 * tool.MaxText

// Prompt runs a turn or a slash command, and replies after its last update.
func (s *server) Prompt(request context.Context, req sdk.PromptRequest) (sdk.PromptResponse, error) {
	blocks, err := s.transport.content(req)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	c, err := s.conversation(req.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	// The SDK ends the request's context at session/cancel.
	ctx, interrupt := context.WithCancelCause(context.WithoutCancel(request))
	defer interrupt(nil)
	for _, ending := range []context.Context{request, c.life} {
		defer context.AfterFunc(ending, func() { interrupt(core.ErrInterrupted) })()
	}
	defer c.beginPrompt()()

	result, err := c.submit(ctx, blocks)
	switch {
	case request.Err() != nil || c.life.Err() != nil || errors.Is(err, core.ErrInterrupted):
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	case result != nil && result.Stop == model.StopRefusal:
		c.say(plain.Text(fmt.Sprint(err))) // the reply has no place for the service's reason
		return sdk.PromptResponse{StopReason: sdk.StopReasonRefusal}, nil
	case result != nil && result.Stop == model.StopLength:
		return sdk.PromptResponse{StopReason: sdk.StopReasonMaxTokens}, nil
	case err != nil:
		return sdk.PromptResponse{}, failure(err)
	}
	return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, nil
}

// Cancel also stops a turn that no prompt began, such as one that a finished job did.
func (s *server) Cancel(_ context.Context, req sdk.CancelNotification) error {
	if c, err := s.conversation(req.SessionId); err == nil {
		c.session().Interrupt()
	}
	return nil
}

func (c *conversation) beginPrompt() (end func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prompts++
	c.sendNotices()
	return func() {
		c.refresh()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.endCompaction(sdk.CompactionStatusFailed)
		c.prompts--
	}
}

func (c *conversation) submit(ctx context.Context, blocks []sdk.ContentBlock) (*core.Result, error) {
	if err := c.workspace.prepare(ctx, c); err != nil {
		return nil, err
	}
	in, err := c.input(ctx, blocks)
	if err != nil {
		return nil, err
	}
	if slash, ok := c.workspace.host.Command(in.Text); ok && isTheEditors(slash) {
		if slash.Name == "login" {
			return nil, errors.New("run `kcode login` in a terminal, so that the key does not pass through the editor")
		}
		return nil, fmt.Errorf("/%s is for the terminal; here the editor starts threads and opens earlier ones", slash.Name)
	}
	result, err := c.run(ctx, in)
	// A /plan of the user's own is something else.
	if plan, _ := c.workspace.host.Command("/plan"); err == nil && result.Rounds > 0 && plan.Source == "plan" && c.isPlanning(ctx) {
		if carriedOut, err := c.run(ctx, core.Input{Text: "/plan"}); err != nil || carriedOut.Rounds > 0 {
			return carriedOut, err
		}
	}
	return result, err
}

func (c *conversation) isPlanning(ctx context.Context) bool {
	return c.workspace.host.Mode(c.session().Context(ctx)) == permission.Plan
}

// run submits a line and shows what a command gives back, going on in another session if it says so.
func (c *conversation) run(ctx context.Context, in core.Input) (*core.Result, error) {
	result, err := c.session().Submit(ctx, in)
	out := result.Output
	if out.Switch == nil || err != nil {
		c.say(plain.Text(out.Text))
		if out.Draft != "" {
			c.say("To edit and send:\n\n" + plain.Fence("", out.Draft))
		}
		return result, err
	}
	if err := c.switchTo(out.Switch); err != nil || out.Prompt == nil {
		return result, err
	}
	return c.session().Prompt(ctx, *out.Prompt)
}

func (c *conversation) switchTo(next *core.Session) error {
	w, previous := c.workspace, c.session()
	if next == previous {
		return nil
	}
	if w.showing(next.ID()) != nil {
		return errors.New("that session is open in another of the editor's threads")
	}
	w.mu.Lock()
	w.shown[next.ID()] = c
	c.current.Store(next)
	w.mu.Unlock()
	c.markStale()
	c.say("This thread goes on in a new session. The editor's history has both.")
	return previous.Close()
}

// say shows a message that is not the model's.
func (c *conversation) say(markdown string) {
	if markdown != "" {
		c.send(agentText(newMessageID(), markdown+"\n\n"))
	}
}

// input turns a prompt's content into what the terminal would have made of the same text and mentions.
func (c *conversation) input(ctx context.Context, blocks []sdk.ContentBlock) (core.Input, error) {
	var in core.Input
	var text, mentions string
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			text = joinWords(text, block.Text.Text)
			mentions += block.Text.Text + "\n"
		case block.Image != nil:
			image, err := decodeImage(block.Image.Data)
			if err != nil {
				return in, err
			}
			in.Images = append(in.Images, image)
		case block.ResourceLink != nil:
			text = joinWords(text, c.label(block.ResourceLink.Uri))
			if path, _ := localFile(block.ResourceLink.Uri); path != "" {
				mentions = `@"` + path + "\"\n" + mentions // first, where no open backtick hides it
			}
		case block.Resource != nil:
			uri, err := c.embed(ctx, &in, block.Resource.Resource)
			if err != nil {
				return in, err
			}
			text = joinWords(text, c.label(uri))
		default:
			return in, invalid("kcode takes text, images and files in a prompt, but no audio")
		}
	}
	if strings.TrimSpace(text) == "" && len(in.Images) == 0 {
		return in, invalid("the prompt is empty")
	}
	in.Text = mentions
	c.session().Attach(ctx, &in)
	in.Text = text
	if core.IsCommand(text) {
		in.Typed, _, _ = strings.Cut(text, "@") // the command need not attach the files again
	}
	return in, nil
}

// joinWords keeps the words of two blocks apart. Editors cut a sentence at each mention, with or without spaces.
func joinWords(text, more string) string {
	if text == "" || more == "" || strings.ContainsAny(text[len(text)-1:], " \t\n(") || strings.ContainsAny(more[:1], " \t\n.,;:!?)") {
		return text + more
	}
	return text + " " + more
}

// localFile returns the path of a file: URI and its fragment, such as "L10:20". It returns "" for any other.
func localFile(uri string) (path, fragment string) {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
		return "", ""
	}
	path = u.Path
	if runtime.GOOS == "windows" {
		path = strings.TrimPrefix(path, "/")
	}
	return filepath.FromSlash(path), u.Fragment
}

// label returns what stands for a resource in the prompt's text.
func (c *conversation) label(uri string) string {
	path, fragment := localFile(uri)
	if path == "" {
		return uri
	}
	label := c.shortPath(path)
	if strings.Contains(label, " ") {
		label = `"` + label + `"`
	}
	if fragment != "" {
		label += "#" + fragment
	}
	return "@" + label
}

// shortPath returns a path as the model would write it.
func (c *conversation) shortPath(path string) string {
	_, dir := c.session().Folders()
	return plain.Relative(dir, path)
}

// embed adds a resource whose content came with the prompt, such as a buffer that is not saved, and returns its URI.
func (c *conversation) embed(ctx context.Context, in *core.Input, resource sdk.EmbeddedResourceResource) (uri string, err error) {
	text, blob := resource.TextResourceContents, resource.BlobResourceContents
	switch {
	case text != nil:
		uri = text.Uri
	case blob != nil:
		uri = blob.Uri
	default:
		return "", invalid("a resource has neither text nor a blob")
	}
	if reason := c.denial(ctx, uri); reason != "" {
		c.notice(sdk.NoticeSeverityWarning, c.label(uri)+" is not attached: "+reason)
		return uri, nil
	}
	if text != nil {
		name := strings.TrimPrefix(c.label(uri), "@")
		in.Context = append(in.Context, sessionlog.Note("The user attached "+name+":\n"+plain.Ends(text.Text, maxEmbedded)))
		return uri, nil
	}
	if image, err := decodeImage(blob.Blob); err == nil {
		in.Images = append(in.Images, image)
	} else {
		c.notice(sdk.NoticeSeverityWarning, c.label(uri)+" is not attached: it is neither text nor an image")
	}
	return uri, nil
}

// denial says why a rule keeps a file from the model, whoever attaches it, or returns "".
func (c *conversation) denial(ctx context.Context, uri string) string {
	path, _ := localFile(uri)
	if path == "" {
		return ""
	}
	_, dir := c.session().Folders()
	effect, err := tool.FileEffect(tool.Read, dir, "", path)
	if err != nil {
		return err.Error()
	}
	if decision := c.workspace.host.Judge(c.session().Context(ctx), effect); decision.Outcome == permission.Deny {
		return decision.Reason
	}
	return ""
}

// decodeImage goes by the bytes, since services refuse an image whose stated type is wrong.
func decodeImage(encoded string) (model.Image, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return model.Image{}, invalid("an image is not in base64: %v", err)
	}
	kind := http.DetectContentType(data)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		return model.Image{}, invalid("an image must be a PNG, JPEG, GIF or WebP file")
	}
	return model.Image{MediaType: kind, Data: data}, nil
}
