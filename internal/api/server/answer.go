package server

import (
	"context"
	"net/http"
	"strconv"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/store/history"
)

func (s *server) answerRoutes() {
	handle(s, route{"listAnswers", http.MethodGet, "/v1/answers", "List or search the answers, newest first"}, s.listAnswers)

	handle(s, route{"getAnswer", http.MethodGet, "/v1/turns/{id}/answer", "Get a turn's answer, read as Markdown"},
		func(ctx context.Context, in *TurnPath) (api.Formatted, error) {
			t, err := s.engine.History().Turn(ctx, in.ID)
			return s.daemon.Format(t.Answer), err
		})
}

func (s *server) listAnswers(ctx context.Context, in *struct {
	Search string `query:"search" maxLength:"200" doc:"Words that must all occur, in any letter case, in the answer or in the id of its schedule or agent. A page of a search may be short and still have a next."`
	Latest bool   `query:"latest" doc:"Only the latest of each schedule, and of each agent's other turns."`
	Cursor int64  `query:"cursor" minimum:"0" doc:"Only those before this turn."`
	Limit  int    `query:"limit" minimum:"1" maximum:"200" default:"20"`
},
) (page api.Page[api.Answer], _ error) {
	found, next, err := s.engine.History().Answers(ctx, history.AnswerQuery{Search: in.Search, Latest: in.Latest, Before: in.Cursor, Limit: in.Limit})
	if err != nil {
		return page, err
	}
	titles, err := s.engine.History().Titles(ctx, api.Each(found, func(a history.Answer) event.Event { return event.Event{Subject: event.Subject{Schedule: a.Schedule}} }))
	page.Items = api.Each(found, func(a history.Answer) api.Answer {
		return api.Answer{
			Turn: a.Turn, Agent: a.Agent, Schedule: a.Schedule, Title: titles[a.Schedule], EndedAt: instant(a.EndedAt),
			Partial: a.Partial, Formatted: s.daemon.Format(a.Text),
		}
	})
	if next != 0 {
		page.Next = strconv.FormatInt(next, 10)
	}
	return page, err
}
