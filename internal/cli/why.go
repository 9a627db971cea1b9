package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
)

func (a *app) whyCommand() *cobra.Command {
	const maxShown = 200
	var limit int
	cmd := &cobra.Command{
		Use:   "why (ID | AGENT | TURN)",
		Short: "Explain why something ran, or did not",
		Long: "Explain what became of a schedule's latest occurrences, what each cost and where its answer went. This\n" +
			"works for a removed schedule too. With an AGENT it covers all of that agent's messages, and with a TURN\n" +
			"those of that turn. Whatever the agent booked is traced back to where it began.",
		Example:           "  rouse why demo/briefing\n  rouse why demo/wake\n  rouse why 42",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.complete(scheduleIDs, agentIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if err := checkLimit(limit, maxShown); err != nil {
				return err
			}
			now, err := daemonNow(ctx, c)
			if err != nil {
				return err
			}
			report, err := c.Why(ctx, args[0], limit)
			if err != nil {
				return err
			}
			return a.show(report, whyText(report, now.Location()))
		}),
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 10, "how many occurrences to show")
	return cmd
}

// whyText puts each outside text on one indented line, so that none can pass for the heading of an occurrence.
func whyText(w api.Why, zone *time.Location) string {
	const maxLine = 1000
	var text strings.Builder
	line := func(indent, s string) { text.WriteString(indent + display.Line(s, maxLine) + "\n") }

	line("", w.Standing)
	text.WriteString("\n")
	if len(w.Occurrences) == 0 {
		line("", "No occurrence is on record.")
	}
	for _, o := range w.Occurrences {
		text.WriteString(occurrenceHeading(o, w.ID, zone) + "\n")
		line("  ", o.Reason)
		for _, note := range o.Notes {
			line("  · ", note)
		}
		if o.Answer != "" {
			line("  < ", o.Answer)
		}
	}
	if cost := usageText(w.Usage); cost != "" && len(w.Occurrences) > 1 {
		line("\n", "These used "+cost+".")
	}
	if w.Chain != nil {
		text.WriteString("\n" + chainText(*w.Chain, zone))
	}
	if len(w.Advice) > 0 {
		line("\n", "What to do:")
	}
	for _, advice := range w.Advice {
		line("  ", advice)
	}
	return text.String()
}

func occurrenceHeading(o api.Occurrence, id string, zone *time.Location) string {
	heading := []string{display.Time(o.At.Time, zone), o.Fate}
	if o.Count > 1 {
		heading[1] += fmt.Sprintf(" %d times, the last at %s", o.Count, display.Time(o.LastAt.Time, zone))
	}
	if o.Subject != id {
		heading = append(heading, listedAs(display.Line(o.Subject, 200), o.Title))
	}
	if n := len(o.Turns); n > 0 {
		heading = append(heading, fmt.Sprint("turn ", o.Turns[n-1]))
	}
	if cost := usageText(o.Usage); cost != "" {
		heading = append(heading, cost)
	}
	return strings.Join(heading, "  ")
}

func chainText(c api.Chain, zone *time.Location) string {
	if c.Length == 0 {
		return "This goes back to a turn that is older than the history kept (retention).\n"
	}
	text := "It goes back to " + listedAs(display.Line(c.Links[0].Subject, 200), c.Links[0].Title)
	if c.Pruned {
		text = "It began before the history that is kept (retention), and goes back"
	}
	text += ", through " + words.Count(c.Length, "turn")
	if cost := usageText(c.Usage); cost != "" {
		text += " that used " + cost
	}
	text += ":\n"
	for i, link := range c.Links {
		if left := c.Length - len(c.Links); left > 0 && i == len(c.Links)/2 {
			text += "  … " + words.Count(left, "more turn") + "\n"
		}
		subject := listedAs(display.Line(link.Subject, 200), link.Title)
		text += fmt.Sprintf("  %s  turn %d  %s: %s\n", display.Time(link.StartedAt.Time, zone), link.Turn, subject, link.Body)
	}
	return text
}

func usageText(u api.Usage) string { return costText(u.InputTokens+u.OutputTokens, u.USD) }

// costText words the figures that a runner has reported, and is "" if there are none.
func costText(tokens int64, usd float64) string {
	var figures []string
	if tokens > 0 {
		figures = append(figures, display.Tokens(tokens)+" tokens")
	}
	if usd > 0 {
		figures = append(figures, display.USD(usd))
	}
	return strings.Join(figures, ", ")
}
