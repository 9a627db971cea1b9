package rouse_test

import (
	"go/ast"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/golden"
	"github.com/rouse/rouse/wake"
)

const module = "github.com/rouse/rouse"

// Programs compare these types with ==, so a field that is a slice or a map would break them.
var _ = []any{map[wake.Message]bool{}, map[wake.Delivery]bool{}, map[wake.Schedule]bool{}}

func TestThePublicAPIIsAsPromised(t *testing.T) {
	var api strings.Builder
	for _, dir := range []string{".", "cron", "wake"} {
		files, pkg := parsePackage(t, dir)
		api.WriteString("package " + pkg.Name + "\n\n")
		show := func(decl ast.Decl) {
			if err := format.Node(&api, files, decl); err != nil {
				t.Fatal(err)
			}
			api.WriteString("\n")
		}
		showAll := func(values []*doc.Value, funcs []*doc.Func) {
			for _, v := range values {
				show(v.Decl)
			}
			for _, f := range funcs {
				show(f.Decl)
			}
		}
		showAll(slices.Concat(pkg.Consts, pkg.Vars), pkg.Funcs)
		for _, typ := range pkg.Types {
			show(typ.Decl)
			showAll(slices.Concat(typ.Consts, typ.Vars), slices.Concat(typ.Funcs, typ.Methods))
		}
		api.WriteString("\n")
	}
	golden.Match(t, "testdata/api.txt", regexp.MustCompile(`\n\n+\t`).ReplaceAllString(api.String(), "\n\t"))
}

// parsePackage returns what a package exports, without comments.
func parsePackage(t *testing.T, dir string) (*token.FileSet, *doc.Package) {
	paths, _ := filepath.Glob(dir + "/*.go")
	set := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		file, err := parser.ParseFile(set, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	pkg, err := doc.NewFromFiles(set, files, module+"/"+dir)
	if err != nil {
		t.Fatal(err)
	}
	return set, pkg
}

func goList(t *testing.T, args ...string) []string {
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(out), module+"/", "")), "\n")
}

func TestTheLibraryLinksNoCommandLineTerminalMailOrWebCode(t *testing.T) {
	heavy := regexp.MustCompile(`cobra|charm|emersion|go-mail|goldmark|huma/|prometheus/|modelcontextprotocol|acp-go|go-openai|go-yaml|^internal/(cli|api|daemon|config|runner|channel)`)
	for _, dep := range goList(t, "-deps", ".") {
		if heavy.MatchString(dep) {
			t.Errorf("importing rouse links %s", dep)
		}
	}
}

// layers lists every package, from the bottom up. A package imports only from
// earlier rows, and from before it in its own.
var layers = [][]string{
	{"rules/wall", "cron", "wake"},
	{"text/advice", "text/refusal", "text/secret", "text/words", "text/when", "text/display"},
	{"rules/rrule", "rules/calendar", "rules/trigger"},
	{"event", "rules/answer", "rules/transcript", "rules/reach", "rules/inbox", "rules/relay", "rules/approval", "rules/schedule", "rules/prompt", "rules/tools"},
	{"rules/state", "rules/fire", "rules/claim", "rules/settle", "report/plan"},
	{"host/zone", "host/home", "host/settings", "host/mcpserver", "host/fault", "host/bridge/inside", "host/bridge", "host/process", "host/turndir", "host/statedir", "host/socket", "host/proxy", "host/signin", "host/sandbox", "host/worktree", "host/workspace"},
	{"config/file", "config/ical", "config/jobfile", "channel", "channel/markdown", "channel/richtext", "channel/chat", "channel/webhook", "channel/mail", "channel/discord", "channel/slack", "channel/telegram"},
	{"runner", "runner/warm", "runner/command", "runner/pi", "runner/acp", "runner/openai", "runner/suite", "runner/mcp"},
	{"store/db", "store/migrations", "store/table", "store/sqlite", "store/postgres", "store/history", "store/backup", "store"},
	{"report/brief", "report/timeline", "engine/alarm", "engine/turn", "engine/worker", "engine/outbox", "engine", module},
	{"config", "report/why", "api", "api/client", "api/server", "daemon/metrics", "daemon/web", "daemon"},
	{"cli/console", "cli/demo", "cli/importer", "cli/setup", "cli/service", "cli/doctor", "cli", "cmd/rouse"},
	{"examples/hello", "examples/concierge"},
}

// forbidden adds what the order of the layers would allow: importer, then imported.
var forbidden = map[string]string{
	`^(cron|wake)$`:                              `^(cron|wake|.*\..*/.*)$`,
	`^runner/(command|pi|acp|openai)$`:           `^(channel.*|runner/(command|pi|acp|openai))$`,
	`^(store|engine)`:                            `^(runner.*|channel.*)$`,
	`^(api.*|daemon/web|cli/console)$`:           `^(runner.*|channel.*)$`,
	`^(api|report|daemon/(metrics|web)|engine/)`: `^store/(db|table|sqlite|postgres)$`,
	`^(report|daemon/(metrics|web)|engine/)`:     `^store$`,
	`^examples/`:                                 `^(rules|text|event|store|engine|host|runner|channel|api|config|daemon)`,
	`^cli/console$`:                              `^(store|engine|daemon)$`,
}

func TestImportsRunOneWay(t *testing.T) {
	order := slices.Concat(layers...)
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		imports := strings.Fields(regexp.MustCompile(`(^| )internal/`).ReplaceAllString(line, "$1"))
		pkg, imports := imports[0], imports[1:]
		if len(imports) == 0 || strings.HasPrefix(pkg, "testkit/") {
			continue
		}
		place := slices.Index(order, pkg)
		if place < 0 {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, imported := range imports {
			if slices.Index(order, imported) > place || strings.HasPrefix(imported, "testkit/") {
				t.Errorf("%s imports %s, which lies above it", pkg, imported)
			}
			for from, to := range forbidden {
				if regexp.MustCompile(from).MatchString(pkg) && regexp.MustCompile(to).MatchString(imported) {
					t.Errorf("%s must not import %s", pkg, imported)
				}
			}
			if imported == "database/sql" && !strings.HasPrefix(pkg, "store/") {
				t.Errorf("%s has SQL of its own", pkg)
			}
		}
	}
}

const (
	storeOrDriver   = `^(store|engine)(/|$)|^database/sql$|pgx|sqlite|goose`
	operatingSystem = `^(os|os/.*|net|net/http.*|net/smtp|syscall|database/.*|host/.*)$|^golang.org/x/sys/`
)

// importsOf returns what each package imports. The project's own are named without "internal/".
func importsOf(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	for _, line := range goList(t, "-deps", "-f", `{{if not .Standard}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./...") {
		if fields := strings.Fields(regexp.MustCompile(`(^| )internal/`).ReplaceAllString(line, "$1")); len(fields) > 0 {
			imports[fields[0]] = fields[1:]
		}
	}
	return imports
}

// forbidImports fails if a package that matches from imports one that matches to, directly or
// through others. It does not look inside the standard library, where even fmt imports os.
func forbidImports(t *testing.T, from, to string) {
	imports, importers, banned := importsOf(t), regexp.MustCompile(from), regexp.MustCompile(to)
	seen := map[string]bool{}
	var visit func(pkg, path string)
	visit = func(pkg, path string) {
		if banned.MatchString(pkg) {
			t.Errorf("forbidden import: %s", path)
		} else if !seen[pkg] {
			seen[pkg] = true
			for _, next := range imports[pkg] {
				visit(next, path+" → "+next)
			}
		}
	}
	for pkg := range imports {
		if importers.MatchString(pkg) {
			visit(pkg, pkg)
		}
	}
	if len(seen) == 0 {
		t.Errorf("no package matches %s", from)
	}
}

func TestTheRulesImportNoStoreDriverOrOperatingSystem(t *testing.T) {
	forbidImports(t, `^(rules/.*|event|event/.*|report/plan)$`, storeOrDriver+"|"+operatingSystem)
}

func TestTheClientsOfTheAPILinkNoStoreOrDriver(t *testing.T) {
	forbidImports(t, `^(api|api/client|cli/console|cli/demo)$`, storeOrDriver)
}

// A template can call any method by its name, so one that runs has the linker keep them all, which makes the binary much larger.
func TestTheBinaryRunsNoTemplate(t *testing.T) {
	for pkg, imports := range importsOf(t) {
		if isOwn := !strings.Contains(pkg, "."); isOwn && !strings.HasPrefix(pkg, "testkit/") && strings.Contains(strings.Join(imports, " "), "/template") {
			t.Errorf("%s imports a package of templates", pkg)
		}
	}
}

func TestOnlyTheDaemonNamesAChannel(t *testing.T) {
	kind := regexp.MustCompile(`^channel/`)
	shared := []string{"channel/markdown", "channel/richtext", "channel/chat"}
	standsInFor := map[string]string{"testkit/botapi": "channel/telegram", "testkit/discordapi": "channel/discord", "testkit/slackapi": "channel/slack"}
	for pkg, imports := range importsOf(t) {
		for _, imported := range imports {
			if kind.MatchString(imported) && !slices.Contains(shared, imported) && pkg != "daemon" && standsInFor[pkg] != imported {
				t.Errorf("%s imports %s; it should learn what it needs from the channel's descriptor", pkg, imported)
			}
		}
	}
}

func TestEveryInterfaceThatIsAssertedHasAName(t *testing.T) {
	set := token.NewFileSet()
	for _, path := range goList(t, "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, "./...") {
		if path == "" {
			continue
		}
		file, err := parser.ParseFile(set, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			var asserted []ast.Expr
			switch node := node.(type) {
			case *ast.TypeAssertExpr:
				asserted = []ast.Expr{node.Type}
			case *ast.CaseClause:
				asserted = node.List
			}
			for _, typ := range asserted {
				if _, anonymous := typ.(*ast.InterfaceType); anonymous {
					t.Errorf("%s: name this interface; what a runner or channel may also do belongs in wake", set.Position(typ.Pos()))
				}
			}
		}
	}
}

// A program that embeds rouse has no command line, so only the daemon may put a command to a step of advice.
func TestTheEngineNamesNoCommandOfTheCLI(t *testing.T) {
	set := token.NewFileSet()
	for _, path := range goList(t, "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`,
		"./internal/engine/...", "./internal/store/...", "./internal/rules/...", "./internal/event/...") {
		if path == "" {
			continue
		}
		file, err := parser.ParseFile(set, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if text, ok := node.(*ast.BasicLit); ok && strings.Contains(text.Value, "`rouse ") {
				t.Errorf("%s names a command; use a step of the package advice", set.Position(text.Pos()))
			}
		}
	}
}
