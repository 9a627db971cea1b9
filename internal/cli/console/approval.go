package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/text/display"
)

// showRequests opens the oldest request of the chosen agent, or else of any.
func (m *model) showRequests() error {
	all := m.state.approvals
	if len(all) == 0 {
		return errors.New("no call waits for approval")
	}
	m.showRequest(all[max(slices.IndexFunc(all, func(r api.Approval) bool { return r.Agent == m.agent }), 0)])
	return nil
}

func (m *model) showRequest(r api.Approval) {
	m.enter(approvalPane)
	m.request = r.ID
}

// shownRequest returns the request that the pane was opened on, if that is still open.
// The pane never moves on to another by itself, so a key cannot answer a call that the user has not read.
func (m *model) shownRequest() (r api.Approval, open bool) {
	i := slices.IndexFunc(m.state.approvals, func(r api.Approval) bool { return r.ID == m.request })
	if i < 0 {
		return r, false
	}
	return m.state.approvals[i], true
}

func (m *model) pressInApproval(key string) {
	r, open := m.shownRequest()
	switch key = strings.ToLower(key); {
	case key == "left" || key == "right":
		if next, ok := neighbour(m.state.approvals, func(r api.Approval) int64 { return r.ID }, m.request, key); ok {
			m.showRequest(next)
		}
	case !open:
	case key == "d":
		m.question = &question{fmt.Sprintf("Deny request %d?", r.ID), deny(r.ID)}
	case key != "a" && key != "l":
		m.scrollPage(key)
	case !m.seesPageEnd():
		m.fail(errors.New("the call goes on below; read it to its end first"))
	case key == "a":
		m.question = &question{fmt.Sprintf("Approve request %d, this once?", r.ID), approve(r.ID, false)}
	default:
		text := fmt.Sprintf("Approve request %d, and this exact call each later time in %s?", r.ID, cmp.Or(r.Job, r.Conversation))
		m.question = &question{text, approve(r.ID, true)}
	}
}

// neighbour returns the entry to the "left" or the "right" of an id. The list is ordered by id, and may lack that id.
func neighbour[T any](list []T, id func(T) int64, of int64, side string) (found T, ok bool) {
	i, present := slices.BinarySearchFunc(list, of, func(v T, of int64) int { return cmp.Compare(id(v), of) })
	if side == "left" {
		i--
	} else if present {
		i++
	}
	if i < 0 || i >= len(list) {
		return found, false
	}
	return list[i], true
}

// drawRequest shows a call whole. Its lines are broken at the margin and not between words, since a blank may matter.
func (m *model) drawRequest(width int) []string {
	r, open := m.shownRequest()
	if !open {
		return hang("", "", faint, wrap(fmt.Sprintf("Request %d no longer waits.", m.request), width))
	}
	about := fmt.Sprintf("%s asks, in turn %d of %s.", r.Agent, r.Turn, cmp.Or(r.Job, r.Conversation))
	lines := wrap(about+" It is denied "+m.soon(r.ExpiresAt)+".", width)
	if r.Trust != "operator" {
		lines = append(lines, hang("", "", warning, wrap("A guest ("+r.Trust+") began this.", width))...)
	}
	verbatim := func(paint style, text string) []string {
		bar, safe := accent("│ "), strings.ReplaceAll(display.Text(text), "\t", "␉")
		return hang(bar, bar, paint, strings.Split(ansi.Hardwrap(safe, width-len(indent), true), "\n"))
	}
	return slices.Concat(lines, []string{""}, verbatim(bold, r.Tool), verbatim(plain, r.Input))
}

func (m *model) requestTitle() string {
	title := bold(fmt.Sprint("Request ", m.request))
	if n := len(m.state.approvals); n > 1 {
		title += faint(fmt.Sprintf(" · %d wait", n))
	}
	return title
}

func approve(id int64, always bool) action {
	return func(ctx context.Context, c *client.Client) outcome {
		r, err := c.Approve(ctx, id, api.Approve{Always: always})
		return answered(id, r.Outcome(always), err)
	}
}

func deny(id int64) action {
	return func(ctx context.Context, c *client.Client) outcome {
		r, err := c.Deny(ctx, id)
		return answered(id, r.Outcome(false), err)
	}
}

// answered returns the outcome of an answer to a request. If the daemon took it, the request's pane closes.
func answered(id int64, notice string, err error) outcome {
	return outcome{notice: notice, err: err, then: func(m *model) {
		if err == nil && m.pane == approvalPane && m.request == id {
			m.enter(conversationPane)
		}
	}}
}
