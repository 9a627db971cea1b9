package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/wake"
)

// guests starts a process with a guest's folders, and says what the operator and each kind of guest can read, write and run.
func (a agentExam) guests(ctx context.Context) []Finding {
	places := daemon.GuestPlaces(a.cfg, a.ID)
	if len(places) == 0 {
		return nil
	}
	guest := wake.Conversation{Name: "doctor", Guest: true, ContextID: rand.Text()}
	err := a.try(ctx, func(ctx context.Context) error {
		_, err := a.ws.ForGuest(guest, false).Exec(ctx, guest.Name, []string{"/bin/sh", "-c", ":"}, nil, nil)
		return err
	})
	if err = errors.Join(err, a.ws.Forget(guest)); err != nil {
		return found("files", Broken, "a guest's turn cannot start: %v", err)
	}

	lines := []string{"your turns have the workdir, mounts and envFrom, " + a.abilities(*a.Grants)}
	var kinds []string // of audience, in the config's order
	addresses, unconfined := map[string][]string{}, false
	for _, place := range places {
		grants := *a.PublicGrants
		if place.Trust == wake.Participant {
			grants = *a.ParticipantGrants
		}
		kind := fmt.Sprintf("%s turns have %s, %s.", place.Trust, sharedFiles(place.Share), a.abilities(grants))
		if addresses[kind] = append(addresses[kind], string(place.Address)); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
		unconfined = unconfined || !a.Launch.Sandbox && (a.isUnknownProgram() || a.hasShell(grants) || grants.Spawn)
	}
	for _, kind := range kinds {
		lines = append(lines, "On "+strings.Join(addresses[kind], ", ")+", "+kind)
	}
	findings := found("files", OK, "%s", strings.Join(lines, "\n"))
	if unconfined {
		findings = append(findings, found("files", Warning, "with no sandbox, what a guest's turn runs can reach all that your user can")...)
	}
	if notice := a.ws.For(guest).KeylessNotice(); notice != "" {
		findings = append(findings, found("files", Warning, "%s", notice)...)
	}
	return findings
}

func sharedFiles(share channel.Share) string {
	switch share {
	case channel.ShareRead:
		return "envFrom, and the workdir and mounts read-only"
	case channel.ShareWrite:
		return "the workdir, mounts and envFrom"
	}
	return "only their own folders"
}

func (a agentExam) abilities(g wake.Grants) string {
	switch {
	case a.isUnknownProgram():
		return "and the program runs as it is"
	case a.hasShell(g) && g.Ask:
		return "with a shell that needs your approval"
	case a.hasShell(g):
		return "with a shell"
	case g.Spawn:
		return "with workers but no shell"
	}
	return "with no shell and no writing"
}

// isUnknownProgram reports whether the agent is a program whose shell rouse cannot switch off.
func (a agentExam) isUnknownProgram() bool {
	return a.program.Name == "" && a.Launch.Endpoint.BaseURL == ""
}

func (a agentExam) hasShell(g wake.Grants) bool {
	return (g.Approve || g.Ask) && (a.program.Name != "" || a.Launch.Endpoint.Shell)
}
