// Package config declares the keys of the config file, and loads it. Each key is one
// entry in a table, which gives both its reading and its part of the JSON Schema.
// A channel's keys are in the channel's own package.
package config

import (
	"slices"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/host/mcpserver"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/rules/reach"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// Config is a valid config file, with its defaults filled in and its paths absolute.
type Config struct {
	File         string
	StateDir     string
	Zone         *time.Location
	Concurrency  int
	Alerts       wake.Address
	AlertsChosen bool // the file names the channel, even if that is the default
	Retention    time.Duration
	Listen       string        // HOST:PORT of the web page, API and metrics; "" for none
	Database     secret.Text   // a PostgreSQL URL or connection string; empty for SQLite
	Node         string        // this daemon's name among those that share a database, in lower case
	Lease        time.Duration // on PostgreSQL; zero for the store's default
	Backups      Backups
	Heartbeat    Heartbeat
	Agents       []Agent

	Calendars schedule.Calendars
	Sources   map[string]Source // of the schedules, by id
	Jobs      []Job             // one for each set of overrides that an agent's schedules and channels have
	Named     []string          // the files that it takes instructions from, and the folders in which it looks for them

	Channels       []Channel // one for each kind in the catalog, in its order
	ChannelsListen string    // HOST:PORT on which channels receive; "" only if none needs it

	env file.Environment
}

// A Source is where a schedule is declared.
type Source struct {
	File     string
	Line     int
	BodyFile string // "" for a prompt that is written in place
}

// Secrets returns every secret that [Load] read, for [secret.Scrub]: the values
// of the variables that the file names, unless they are plain settings, the URLs that may carry a
// token, and the passwords within those. The longest come first, since one may hold another.
func (c *Config) Secrets() []secret.Text { return slices.Clone(c.env.Secrets) }

// Variables returns the names of the daemon's variables that the file needs, sorted.
func (c *Config) Variables() []string { return slices.Clone(c.env.Variables) }

// OnPostgres reports whether the store is in PostgreSQL, and not in SQLite.
func (c *Config) OnPostgres() bool { return c.Database.Reveal() != "" }

// RunsHere reports whether this node may take an agent's turns.
func (c *Config) RunsHere(agent Agent) bool { return agent.Node == "" || agent.Node == c.Node }

// ZoneOf returns an agent's time zone.
func (c *Config) ZoneOf(agent Agent) *time.Location { return when.ZoneOr(agent.TimeZone, c.Zone) }

// A Channel is what the file makes of one kind of channel, or of one of its accounts.
type Channel struct {
	Kind string
	channel.Configured
}

// An Agent is an entry of the key "agents". Its Runner and Shell are nil, for
// the daemon to make from Launch. Its grants are shared and never nil, and a limit that
// the file leaves out is zero. Its Node is in lower case.
type Agent struct {
	wake.Agent
	Launch Launch
}

// Launch is how an agent is started. A reload compares two with [reflect.DeepEqual]
// to tell whether a runner can stay, so it must hold no function.
type Launch struct {
	Runner       string   // the name of a runner in the catalog
	Command      []string // the file's, or else the runner's default
	Model        string
	Instructions string
	Workdir      string                 // "" for the agent's own folder
	Env          map[string]secret.Text // env and envFrom together
	FromDaemon   []string               // the names in Env that envFrom gives
	Sandbox      bool
	Mounts       []sandbox.Mount
	Servers      []mcpserver.Server
	KeepWarm     time.Duration // zero stops the program after each turn
	Endpoint     Endpoint      // zero unless the runner is one

	Network reach.Network
	Keys    map[string][]reach.Pattern // the names in Env that the sandbox does not see, and their hosts
}

// Endpoint is how a model is reached without an agent program.
type Endpoint struct {
	BaseURL       string
	APIKey        secret.Text    // empty without apiKeyEnv
	ContextTokens int            // zero for the runner's default
	Shell         bool           // the model has a shell tool
	API           string         // "chat", "responses", or empty for the runner's choice
	Request       map[string]any // fields to merge into each request; a nil one is left out of it
}
