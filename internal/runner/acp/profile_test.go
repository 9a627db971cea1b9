package acp

import (
	"testing"

	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

func TestEachStartOfOpencodeHasItsOwnPassword(t *testing.T) {
	r := New(must.Get(workspace.New(workspace.Config{Agent: "demo", StateDir: t.TempDir()})), opencode(), Options{})
	defer r.Close()
	password := func() string {
		spec, _ := r.spec(wake.Conversation{Name: "main", ContextID: "one"}, grant{})
		return spec.Env["OPENCODE_SERVER_PASSWORD"]
	}
	if first, second := password(), password(); first == second {
		t.Errorf("both starts have the password %q", first)
	}
}
