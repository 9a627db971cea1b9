package config

import (
	"fmt"
	"maps"
	"time"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/host/zone"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// Load reads and checks the config file at path. The error for a wrong file is a
// refusal whose text has a line, "FILE:LINE: …", for each fault.
func Load(path string, catalog Catalog) (*Config, error) {
	return (&topReader{catalog: catalog}).load(path, file.RequireSecrets)
}

// LoadWithoutSecrets is [Load] for a command that only looks at the file. The
// variables that it names need not be set, and their values are not used: each
// is a stand-in that opens nothing, so the result cannot run a daemon.
func LoadWithoutSecrets(path string, catalog Catalog) (*Config, error) {
	return (&topReader{catalog: catalog}).load(path, file.SkipSecrets)
}

// LoadForWriting is [LoadWithoutSecrets] for a command that prints a job file. It
// passes over an included file of no bytes, since a shell has emptied the one that it prints to.
func LoadForWriting(path string, catalog Catalog) (*Config, error) {
	return (&topReader{catalog: catalog, skipsEmpty: true}).load(path, file.SkipSecrets)
}

// LoadDespiteUnset is [Load] for a command that does what it can with the
// variables that are set. One that is not is left out of an agent's environment,
// and anywhere else its secret is one that [IsUnset].
func LoadDespiteUnset(path string, catalog Catalog) (*Config, error) {
	cfg, err := (&topReader{catalog: catalog}).load(path, file.AllowUnset)
	if err != nil {
		return nil, err
	}
	for _, agent := range cfg.Agents {
		maps.DeleteFunc(agent.Launch.Env, func(_ string, value secret.Text) bool { return IsUnset(value) })
	}
	return cfg, nil
}

// IsUnset reports whether a secret only stands in for a variable that was not read.
func IsUnset(text secret.Text) bool { return file.IsUnset(text) }

func (r *topReader) load(path string, policy file.SecretPolicy) (*Config, error) {
	r.addressChecks, r.grants = map[string]func(wake.Address) error{}, map[wake.Grants]*wake.Grants{}
	env, err := file.Read(path, policy, func(root file.Value) {
		r.File = root.File()
		topSection(r.catalog).Read(r, root)
	})
	if err != nil {
		return nil, err
	}
	r.env = env
	return new(r.Config), nil
}

// StateDir returns the state folder of the config file at path. It works
// whatever else is wrong with the file, so that the daemon can still be reached.
func StateDir(path string) (dir string, err error) {
	err = file.ReadKey(path, stateDirKey, func(v file.Value) { dir = readStateDir(v) })
	return dir, err
}

// NamesStateDir reports whether the config file at path has the key stateDir, whatever else is wrong with it.
func NamesStateDir(path string) (named bool) {
	return file.ReadKey(path, stateDirKey, func(v file.Value) { named = !v.Blank() }) == nil && named
}

// Schema returns a JSON Schema of the config file, for editors. It knows every
// key and the usual spelling of its values; only [Load] knows all the rules.
func Schema(catalog Catalog) []byte { return topSection(catalog).Shape().Schema("rouse config") }

const stateDirKey = "stateDir"

// A topReader reads the top level, and holds what the sections need to know of each other.
type topReader struct {
	Config
	catalog    Catalog
	skipsEmpty bool // an included file of no bytes is passed over

	alerts, defaults, agents file.Value // these name channels, so they are read last
	backups                  file.Value // checked against the agents, so it is read after them

	follows map[string]file.Value        // by the id of each schedule that has the key
	named   []namedPath                  // see [Config.Named]
	grants  map[wake.Grants]*wake.Grants // one copy of each, which the agents share
	jobs    []givenJob

	channelsListen file.Value
	addressChecks  map[string]func(wake.Address) error // by kind of channel
	channelAgents  []file.Value                        // the agents that channels name
}

func topSection(catalog Catalog) file.Section[*topReader] {
	channels := channelsSection(catalog)
	agent, defaults := agentSections(catalog)
	return file.Section[*topReader]{
		Keys: []file.Key[*topReader]{{
			Name: stateDirKey, Shape: file.Path(),
			About: "Holds the store, the socket and the agents' folders. Default: the user's state directory.",
			Read:  func(r *topReader, v file.Value) { r.StateDir = readStateDir(v) },
		}, {
			Name: "databaseEnv", Shape: file.Variable(), Synonyms: []string{"database"},
			About: "The variable that holds a PostgreSQL URL. Default: SQLite in stateDir.",
			Read:  func(r *topReader, v file.Value) { r.Database = readDatabase(v) },
		}, {
			Name: "node", Shape: file.Text(),
			About: "This daemon's name among those that share a database. $ROUSE_NODE overrides it. Default: the host name.",
			Read:  func(r *topReader, v file.Value) { r.Node = readOwnNode(v) },
		}, {
			Name: "timeZone", Shape: file.Text("Europe/Berlin"), Synonyms: []string{"tz", "zone"},
			About: "The IANA zone of schedules, quiet hours and daily limits. Default: the host's.",
			Read:  func(r *topReader, v file.Value) { r.Zone = file.Parse(v, zone.Host(), when.Zone) },
		}, {
			Name: "calendars", Shape: file.MapOf(calendarSection.Shape()),
			About: "Sets of open days, by name, for schedules to keep to.",
			Read:  (*topReader).readCalendars,
		}, {
			Name: "listen", Shape: file.Text("127.0.0.1:7685"),
			About: "HOST:PORT of the web page, the API and metrics. Default: the unix socket only.",
			Read:  func(r *topReader, v file.Value) { r.Listen = file.Parse(v, "", parseListen) },
		}, {
			Name: "concurrency", Shape: file.Count(),
			About: "How many turns may run at once, of all agents together." + countDefault(engine.DefaultConcurrency),
			Read:  func(r *topReader, v file.Value) { r.Concurrency = v.Count(engine.DefaultConcurrency) },
		}, {
			Name: "alerts", Shape: addressShape(catalog),
			About: "The channel that gets alerts. Default: the first operator's direct chat, else their mail, else cli.",
			Read:  func(r *topReader, v file.Value) { r.alerts = v },
		}, {
			Name: "lease", Shape: file.Duration(),
			About: "On PostgreSQL, how long a daemon may go unheard before others take over its turns. Default: 30s.",
			Read:  func(r *topReader, v file.Value) { r.Lease = v.Delay(0) },
		}, {
			Name: "retention", Shape: file.Duration(),
			About: "How long history and events are kept." + spanDefault(engine.DefaultRetention),
			Read:  func(r *topReader, v file.Value) { r.Retention = v.Delay(engine.DefaultRetention) },
		}, {
			Name: "backups", Shape: backupsSection.Shape(), Synonyms: []string{"backup"},
			About: "Regular backups of the SQLite store and the agents' conversations. Default: none.",
			Read:  func(r *topReader, v file.Value) { r.backups = v },
		}, {
			Name: "heartbeat", Shape: heartbeatSection.Shape(), Synonyms: []string{"ping", "healthcheck", "deadMansSwitch"},
			About: "A dead-man's switch, such as a check of Healthchecks or a push monitor of Uptime Kuma. Default: none.",
			Read:  (*topReader).readHeartbeat,
		}, {
			Name: "defaults", Shape: defaults.Shape(),
			About: "Values for the agent keys that an agent leaves out.",
			Read:  func(r *topReader, v file.Value) { r.defaults = v },
		}, {
			Name: "agents", Shape: file.ListOf(agent.Shape()), Required: "list at least one, with an id and a runner",
			About: "The agents to wake.",
			Read:  func(r *topReader, v file.Value) { r.agents = v },
		}, {
			Name: "channels", Shape: channels.Shape(),
			About: "Where messages come from and answers go, beside the command line.",
			Read:  channels.Read,
		}},
		Finish: func(r *topReader, _ file.Fields) {
			r.Alerts, r.AlertsChosen = file.Parse(r.alerts, r.OperatorAddress(), r.parseAddress), !r.alerts.Blank()
			r.follows, r.Sources = map[string]file.Value{}, map[string]Source{}
			if r.defaults.Given() { // a wrong default is a fault even if no agent uses it
				defaults.Read(&agentReader{top: r, isDefaults: true}, r.defaults)
			}
			r.readAgents(agent)
			r.checkJobs()
			r.checkNamed()
			checkLeaders(r.Agents, r.follows)
			r.checkChannelAgents()
			r.readBackups(r.backups)
		},
	}
}

func countDefault(n int) string          { return fmt.Sprintf(" Default: %d.", n) }
func spanDefault(d time.Duration) string { return fmt.Sprintf(" Default: %s.", when.Span(d)) }
