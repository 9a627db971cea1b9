package config

import (
	"cmp"
	"time"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/host/statedir"
)

const (
	defaultBackupEvery = 24 * time.Hour
	defaultBackupsKept = 7
)

// Backups are the regular ones. Dir is "" if the file asks for none.
type Backups struct {
	Dir   string
	Every time.Duration
	Keep  int
}

var backupsSection = file.Section[*topReader]{
	Keys: []file.Key[*topReader]{{
		Name: "dir", Shape: file.Path(), Synonyms: []string{"folder", "path", "to"},
		About: "The folder for them, best on another disk. Default: backups in stateDir.",
		Read:  func(r *topReader, v file.Value) { r.Backups.Dir = cmp.Or(v.Path(), statedir.Backups(r.StateDir)) },
	}, {
		Name: "every", Shape: file.Duration(), Synonyms: []string{"interval"},
		About: "The time between two." + spanDefault(defaultBackupEvery),
		Read:  func(r *topReader, v file.Value) { r.Backups.Every = max(v.Delay(defaultBackupEvery), time.Second) },
	}, {
		Name: "keep", Shape: file.Count(),
		About: "How many are kept." + countDefault(defaultBackupsKept),
		Read:  func(r *topReader, v file.Value) { r.Backups.Keep = v.Count(defaultBackupsKept) },
	}},
}

// readBackups needs the agents, since none of them may see the folder.
func (r *topReader) readBackups(v file.Value) {
	if !v.Given() {
		return
	}
	backupsSection.Read(r, v)
	if r.OnPostgres() {
		v.Fault("rouse backs up only a SQLite store; remove the key, and back up PostgreSQL with pg_dump")
	} else if err := r.CheckHidden(r.Backups.Dir); err != nil {
		v.Fault("%v", err)
	}
}
