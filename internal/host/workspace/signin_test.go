package workspace_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/signin"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/secret"
)

func TestOnlyWithoutASandboxDoesAGuestHaveTheSignInItself(t *testing.T) {
	withAndWithoutSandbox(t, func(t *testing.T, cfg workspace.Config) {
		ws := open(t, cfg)
		write(t, ws.Home()+"/.codex/auth.json", `{"OPENAI_API_KEY": "the-first-key"}`)
		write(t, ws.Home()+"/.claude.json", `{"primaryApiKey": "the-second-key", "mcpServers": {}}`)
		got := asGuest(t, ws, guestIn("webhook:a"), `cd; cat .codex/auth.json .claude.json; echo '{"refreshed": 1}' >.codex/auth.json`)
		got += string(must.Get(os.ReadFile(ws.Home() + "/.codex/auth.json")))
		want := `{"OPENAI_API_KEY": "the-first-key"}{"primaryApiKey":"the-second-key"}{"refreshed": 1}` + "\n"
		if cfg.Sandbox {
			want = `{"OPENAI_API_KEY":"rouse-placeholder-codex-openai-key-end"}{"primaryApiKey":"rouse-placeholder-claude-anthropic-key-end"}` +
				`{"OPENAI_API_KEY": "the-first-key"}`
		}
		equal(t, got, want)
	})
}

func TestASignInAndSettingsThatAVariableHasMovedAreLentAndRedacted(t *testing.T) {
	cfg := config(t, true)
	cfg.Workdir = t.TempDir()
	cfg.Env, cfg.Shares = map[string]string{"CODEX_HOME": cfg.Workdir + "/codex"}, map[string]workspace.Share{"webhook:b": {Read: true}}
	write(t, cfg.Workdir+"/codex/auth.json", `{"OPENAI_API_KEY": "the-key-that-was-moved"}`)
	write(t, cfg.Workdir+"/codex/config.toml", "model = 'mine'")
	ws := open(t, cfg)
	equal(t, asGuest(t, ws, guestIn("webhook:a"), "cat ~/.codex/*"), `{"OPENAI_API_KEY":"rouse-placeholder-codex-openai-key-end"}model = 'mine'`)
	equal(t, secret.Scrub("the-key-that-was-moved", signin.Tokens()), secret.Redacted)
	if _, err := ws.ForGuest(guestIn("webhook:b"), true).Exec(t.Context(), "", sh(":"), nil, nil); err == nil {
		t.Error("the folder that holds it is shared")
	}
}

func TestTokensAreKnownBeforeAnAgentsFirstStart(t *testing.T) {
	for token, env := range map[string]map[string]string{"a-key-in-its-own-home": nil, "a-key-in-another-home": {"HOME": t.TempDir()}} {
		cfg := config(t, false)
		cfg.Env = env
		ws := open(t, cfg)
		write(t, ws.Home()+"/.codex/auth.json", `{"OPENAI_API_KEY": "`+token+`"}`)
		ws.NoteSignIn()
		equal(t, secret.Scrub(token, signin.Tokens()), secret.Redacted)
	}
}

func TestAFolderThatHoldsTheSignInIsNotSharedWithGuests(t *testing.T) {
	cfg := config(t, true)
	cfg.Workdir = t.TempDir()
	cfg.Env, cfg.Shares = map[string]string{"HOME": cfg.Workdir + "/home"}, map[string]workspace.Share{"webhook:a": {Read: true}}
	write(t, cfg.Workdir+"/home/.codex/auth.json", `{"OPENAI_API_KEY": "the-first-key"}`)
	_, err := open(t, cfg).ForGuest(guestIn("webhook:a"), true).Exec(t.Context(), "", sh(":"), nil, nil)
	if refusal, ok := errors.AsType[*sandbox.MountError](err); !ok || !strings.Contains(refusal.Reason, "sign-in") {
		t.Errorf("got %v", err)
	}
}
