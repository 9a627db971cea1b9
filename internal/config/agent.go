package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/when"
)

const maxFileName = 255

// An agentReader reads one agent, or the defaults as if they were one.
type agentReader struct {
	Agent
	top        *topReader
	isDefaults bool
	runner     *Runner // nil for the defaults or a wrong name: then every key applies, and none is required
	notTaken   string  // the fault of a key that its runner does not take

	id, renamedFrom, env, include file.Value
	paths                         []namedPath // the workdir and the mounts
	servers                       []*serverReader
}

type agentKey = file.Key[*agentReader]

// agentSections returns the section of an agent, and that of the defaults, which has no id.
func agentSections(catalog Catalog) (agent, defaults file.Section[*agentReader]) {
	id := agentKey{
		Name: "id", Shape: file.Text(), Synonyms: []string{"name"}, Required: "give the agent a name, as in `id: assistant`",
		About: `The agent's name: up to 64 letters, digits, "-", "_" or ".".`,
		Read:  func(a *agentReader, v file.Value) { a.id, a.ID = v, file.Parse(v, "", parseAgentID) },
	}
	renamedFrom := agentKey{
		Name: "renamedFrom", Shape: file.Text(), Synonyms: []string{"formerly"},
		About: "The id that the agent had before, whose inbox, schedules, contexts, history and folder it takes over.",
		Read:  func(a *agentReader, v file.Value) { a.renamedFrom, a.RenamedFrom = v, file.Parse(v, "", parseAgentID) },
	}
	schedules := scheduleSection(catalog)
	runners := catalog.runnerNames()
	sorted := slices.Sorted(slices.Values(runners))
	keys := slices.Concat([]agentKey{{
		Name: "runner", Shape: file.Choice(runners...), // the schema does not require it, since it may be a default
		About: "What takes the agent's turns.",
		Read:  func(a *agentReader, v file.Value) { a.readRunner(v, sorted) },
	}}, programKeys, endpointKeys, workspaceKeys, []agentKey{serversKey}, networkKeys, []agentKey{{
		Name: "grants", Shape: file.Named("grants", grantsSection.Shape()),
		About: "What the agent may do for itself.",
		Read:  (*agentReader).readGrants,
	}, {
		Name: "limits", Shape: file.Named("limits", agentLimits.Shape()),
		About: "Bounds on the agent's turns, spending and bookings.",
		Read:  func(a *agentReader, v file.Value) { a.Limits = a.readLimits(agentLimits, v) },
	}, {
		Name: "parallel", Shape: file.Count(),
		About: "How many of the agent's contexts may be in a turn at once." + countDefault(1),
		Read:  func(a *agentReader, v file.Value) { a.Parallel = v.Count(0) },
	}, {
		Name: "account", Shape: file.Text(),
		About: "A name for the provider's account that the agent uses. Agents that share one wait out its limits together.",
		Read:  func(a *agentReader, v file.Value) { a.Account = strings.ToLower(file.Parse(v, "", schedule.ParseName)) },
	}, {
		Name: "timeZone", Shape: file.Text("Asia/Tokyo"), Synonyms: []string{"tz", "zone"},
		About: "The IANA zone of the agent's schedules, prompts, quiet hours and daily limits. Default: the config's.",
		Read: func(a *agentReader, v file.Value) {
			if own := file.Parse(v, nil, when.Zone); own != nil {
				a.TimeZone = own.String()
			}
		},
	}, {
		Name: "quietHours", Shape: file.Text("22:00-07:00"),
		About: "Wakeups are held until these hours end.",
		Read:  func(a *agentReader, v file.Value) { a.QuietHours = file.Parse(v, "", checkHours) },
	}, {
		Name: "include", Shape: file.OneOrMore(file.Path()), Synonyms: []string{"includes", "import"},
		About: "Files that each hold a list of further schedules: paths, or patterns such as ./jobs/*.yaml.",
		Read:  func(a *agentReader, v file.Value) { a.include = v },
	}, {
		Name: "schedules", Shape: file.ListOf(file.Named("schedule", schedules.Shape())),
		About: "Prompts that are put in the agent's inbox at set times.",
		Read: func(a *agentReader, v file.Value) {
			if v.Given() || a.include.IsPresent() {
				a.readSchedules(schedules, append(slices.Collect(v.List()), a.top.included(a.include)...))
			}
		},
	}, {
		Name: "node", Shape: file.Text(),
		About: "The only daemon to run this agent, of those that share a database. Default: any.",
		Read:  (*agentReader).readNode,
	}})
	agent = file.Section[*agentReader]{Keys: append([]agentKey{id, renamedFrom}, keys...), Finish: (*agentReader).checkWorkspace}
	defaults.Keys = append(file.Misplaced("each agent needs its own, so it cannot be a default; move it to the agent", id, renamedFrom), keys...)
	return agent, defaults
}

func (r *topReader) readAgents(section file.Section[*agentReader]) {
	r.Agents = make([]Agent, 0, r.agents.Len())
	lines, formers := make(map[string]int, cap(r.Agents)), formerIDs{"agent", make(map[string]file.Value, cap(r.Agents))}
	var renamed []*agentReader
	for item := range r.agents.ListOver(r.defaults) {
		a := &agentReader{top: r}
		section.Read(a, item)
		// Ids name folders, and some file systems ignore case.
		folded := strings.ToLower(a.ID)
		if first, twice := lines[folded]; twice && a.ID != "" {
			a.id.FaultOnLine("id: %q is taken by the agent on line %d, and letter case does not tell ids apart; pick another", a.ID, first)
		} else {
			lines[folded] = a.id.Line()
		}
		r.Agents, formers.places[a.ID] = append(r.Agents, a.Agent), a.id
		if a.RenamedFrom != "" {
			renamed = append(renamed, a)
		}
	}
	for _, a := range renamed {
		formers.add(a.RenamedFrom, a.renamedFrom)
	}
}

func (a *agentReader) readRunner(v file.Value, names []string) {
	name := v.OneOf(names...)
	if a.isDefaults {
		return
	}
	if v.Blank() {
		v.Missing("write one of " + strings.Join(names, ", "))
	}
	if runner, ok := a.top.catalog.Runner(name); ok {
		a.Launch.Runner, a.runner = runner.Name, &runner
		a.notTaken = "the " + name + " runner does not take it; remove it, or use another runner"
	}
}

// checkHours returns text itself, which is how an agent holds its quiet hours.
func checkHours(text string) (string, error) {
	_, err := when.ParseHours(text)
	return text, err
}

func parseAgentID(text string) (string, error) {
	id, err := schedule.ParseName(text)
	switch {
	case err != nil:
		return "", err
	case id[0] == '.' || id[0] == '-':
		return "", fmt.Errorf("%q names a folder and is typed in commands, so it cannot start with %q; start it with a letter", id, id[:1])
	case len(id) > maxFileName:
		return "", fmt.Errorf("%.20q… is too long to name a folder; shorten it", id)
	}
	return id, nil
}
