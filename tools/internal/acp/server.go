// Package acp serves editors over version 1 of the Agent Client Protocol. It is a front end like the
// terminal's: it turns requests into calls of package core, and core's events into updates.
//
//   - A server is one connection (server.go, transport.go).
//   - A workspace is the agent for one folder and one set of the editor's MCP servers (workspace.go).
//     It is opened with its first conversation and closed with its last, and is its host's [core.UI] (ui.go).
//   - A conversation is one of the editor's sessions (sessions.go). It takes prompts (prompt.go), and
//     shows a core session together with its subagents (updates.go, calls.go, replay.go, options.go).
//
// Commands run in kcode and files are written on disk, never through the editor's methods for those,
// so that the sandbox, the rules and undo hold.
//
// Locks are taken in this order: server.opening, server.mu, conversation.refreshing, workspace.mu,
// conversation.mu. The last two are taken by the host's listener, so nothing that raises an event or
// waits for a session is called under them.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/relay"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// LoginFlag is the flag that an editor adds to kcode's command line to let the user store a key.
const LoginFlag = "login"

// The codes of JSON-RPC and of the protocol.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeInvalidParams  = -32602
	codeInternal       = -32603
	codeAuthRequired   = -32000
	codeNotFound       = -32002
)

// farewell is how long the last replies may take once the editor has closed the input.
const farewell = 3 * time.Second

// server is the agent's end of one connection.
type server struct {
	setup     wiring.Setup
	transport *transport
	conn      *sdk.AgentSideConnection
	log       *slog.Logger
	// life ends when the editor has gone.
	life   context.Context
	client atomic.Pointer[sdk.ClientCapabilities]

	// opening makes opening and closing conversations and workspaces one at a time. It guards workspaces.
	opening    sync.Mutex
	workspaces map[string]*workspace

	mu            sync.Mutex
	conversations map[sdk.SessionId]*conversation
	// folders holds each project that the editor has named, by the folder that it named.
	folders map[string]*project.Project
}

// Serve answers an editor until in or ctx ends, and then ends all that it started. setup gives the
// overrides for each folder that the editor opens. Only messages are written to out; the rest goes to log.
func Serve(ctx context.Context, setup wiring.Setup, in io.Reader, out, log io.Writer) error {
	life, end := context.WithCancel(ctx)
	defer end()
	output := relay.New(out)
	s := &server{
		setup:         setup,
		transport:     newTransport(output),
		log:           slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn})),
		life:          life,
		workspaces:    map[string]*workspace{},
		conversations: map[sdk.SessionId]*conversation{},
		folders:       map[string]*project.Project{},
	}
	s.client.Store(&sdk.ClientCapabilities{})
	messages, feed := io.Pipe()
	defer feed.Close()
	s.conn = sdk.NewAgentSideConnection(s, s.transport, messages)
	s.conn.SetLogger(s.log)
	ended := make(chan error, 1)
	go func() { ended <- s.transport.read(in, feed) }() // a blocked read ends with the process

	var err error
	select {
	case err = <-ended:
	case <-s.conn.Done():
	case <-ctx.Done():
	}
	end()
	output.GiveUpAfter(farewell)
	s.transport.awaitReplies(farewell)
	err = errors.Join(err, s.closeAll())
	output.Drain()
	return err
}

// failure returns an error as the editor should show it.
func failure(err error) error {
	if err == nil {
		return nil
	}
	code, message := codeInternal, plain.Text(err.Error())
	if known, ok := errors.AsType[*sdk.RequestError](err); ok {
		return known
	}
	switch {
	case errors.Is(err, provider.ErrNoKey):
		code = codeAuthRequired
	case errors.Is(err, sessionlog.ErrNotFound):
		code = codeNotFound
	}
	return sdk.NewRequestError(code, message, nil)
}

func invalid(format string, args ...any) error {
	return sdk.NewRequestError(codeInvalidParams, plain.Text(fmt.Sprintf(format, args...)), nil)
}

// Initialize answers with version 1, whichever was asked for.
func (s *server) Initialize(_ context.Context, req sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	s.client.Store(&req.ClientCapabilities)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "kcode", Version: wiring.Version()},
		AuthMethods:     []sdk.AuthMethod{loginMethod(req.ClientCapabilities)},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List:   &sdk.SessionListCapabilities{},
				Resume: &sdk.SessionResumeCapabilities{},
				Close:  &sdk.SessionCloseCapabilities{},
				Delete: &sdk.SessionDeleteCapabilities{},
			},
		},
	}, nil
}

const loginID = "login"

// loginMethod has the editor run `kcode login` if it can, and otherwise tells the user to.
func loginMethod(client sdk.ClientCapabilities) sdk.AuthMethod {
	const name = "Store an API key"
	if client.Auth.Terminal {
		return sdk.AuthMethod{Terminal: &sdk.AuthMethodTerminalInline{
			Type: "terminal", Id: loginID, Name: name, Args: []string{"--" + LoginFlag},
			Description: new("Choose a model service, and enter its key."),
		}}
	}
	return sdk.AuthMethod{Agent: &sdk.AuthMethodAgent{
		Id: loginID, Name: name, Description: new("Run `kcode login` in a terminal, then choose this."),
	}}
}

// Authenticate only confirms that there is a key by now: none ever passes through the editor.
func (s *server) Authenticate(ctx context.Context, req sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	if req.MethodId != loginID {
		return sdk.AuthenticateResponse{}, invalid("there is no way to sign in called %q; use %q", req.MethodId, loginID)
	}
	setup := s.setup
	cfg, _, err := setup.LoadConfig()
	if err == nil {
		err = missingKey(ctx, setup.Providers(cfg))
	}
	return sdk.AuthenticateResponse{}, failure(err)
}

// missingKey returns an error if the user must sign in. One who has a local server needs no key, and is
// asked at the first prompt if it has several models.
func missingKey(ctx context.Context, providers *provider.Directory) error {
	if !errors.Is(providers.Check(""), provider.ErrNoKey) {
		return nil
	}
	_, err := providers.Prepare(ctx, "")
	if _, choice := errors.AsType[*provider.ChoiceError](err); choice || !errors.Is(err, provider.ErrNoKey) {
		return nil
	}
	return err
}

// Logout is not offered, since the stored keys are the terminal's too.
func (s *server) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}
