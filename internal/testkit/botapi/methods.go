package botapi

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

// params are the parameters of all the methods.
type params struct {
	Message
	ParseMode string   `json:"parse_mode"`
	Action    string   `json:"action"`
	Offset    int64    `json:"offset"`
	Limit     int      `json:"limit"`
	Timeout   int      `json:"timeout"`
	Allowed   []string `json:"allowed_updates"`
	MessageID int64    `json:"message_id"`
	User      int64    `json:"user_id"`
	FileID    string   `json:"file_id"`
	Press     string   `json:"callback_query_id"`
}

func badRequest(why string) *Error { return &Error{Code: 400, Description: "Bad Request: " + why} }

// ServeHTTP answers a call of the API.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if id, ok := strings.CutPrefix(r.URL.Path, "/file/bot"+Token+"/documents/"); ok {
		s.download(w, r, id)
		return
	}
	result, err := s.call(r)
	answer := map[string]any{"ok": true, "result": result}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		answer = map[string]any{"ok": false, "error_code": err.Code, "description": err.Description}
		if err.RetryAfter != 0 {
			answer["parameters"] = map[string]any{"retry_after": err.RetryAfter}
		} else if err.MigrateTo != 0 {
			answer["parameters"] = map[string]any{"migrate_to_chat_id": err.MigrateTo}
		}
		w.WriteHeader(err.Code)
	}
	_ = json.NewEncoder(w).Encode(answer) // the caller may have gone
}

func (s *Server) call(r *http.Request) (result any, err *Error) {
	bot, method := path.Split(r.URL.Path)
	var p params
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data") {
		if p, err = readForm(r); err != nil {
			return nil, err
		}
	} else if body, _ := io.ReadAll(r.Body); len(body) > 0 && json.Unmarshal(body, &p) != nil {
		return nil, badRequest("can't parse the parameters")
	}
	s.mu.Change(func() {
		if bot != "/bot"+Token+"/" || s.revoked {
			err = &Error{Code: 401, Description: "Unauthorized"}
		} else if queue := s.refusals[method]; len(queue) > 0 {
			err, s.refusals[method] = queue[0], queue[1:]
		}
	})
	switch {
	case err != nil:
		return nil, err
	case method == "getUpdates":
		return s.getUpdates(r.Context(), p)
	}
	s.mu.Change(func() { result, err = s.answer(method, p) })
	return result, err
}

// answer carries out a method that does not wait.
func (s *Server) answer(method string, p params) (any, *Error) {
	switch method {
	case "getMe":
		me := self()
		me["can_join_groups"], me["can_read_all_group_messages"] = true, s.readsAll
		return me, nil
	case "getWebhookInfo":
		return object{"url": s.webhook, "has_custom_certificate": false, "pending_update_count": len(s.updates)}, nil
	case "deleteWebhook":
		s.webhook = ""
		return true, nil
	case "getChatMember":
		return object{"user": object{"id": p.User}, "status": cmp.Or(s.status[p.Chat], "member")}, s.reach(p.Chat)
	case "sendChatAction":
		err := s.reach(p.Chat)
		if err == nil && p.Action == "typing" {
			s.typing = append(s.typing, p.Message)
		}
		return true, err
	case "sendMessage":
		if p.ParseMode != "" {
			return nil, badRequest("unsupported parse_mode")
		}
		return s.post(p.Message, cmp.Or(p.check(), p.checkButtons()))
	case "sendDocument":
		return s.post(p.Message, p.checkDocument())
	case "getFile":
		return s.getFile(p.FileID)
	case "answerCallbackQuery":
		if answer, known := s.presses[p.Press]; !known || answer != nil {
			return nil, badRequest("query is too old and response timeout expired or query ID is invalid")
		}
		s.presses[p.Press] = &p.Text
		return true, nil
	case "editMessageReplyMarkup":
		i := slices.IndexFunc(s.sent, func(m Message) bool { return m.Chat == p.Chat && m.ID == p.MessageID })
		if i < 0 {
			return nil, badRequest("message to edit not found")
		}
		s.sent[i].Keyboard = p.Keyboard
		return s.sent[i].object(), nil
	default:
		return nil, &Error{Code: 404, Description: "Not Found"}
	}
}

// post adds a message of the bot's to its chat, unless it has a fault.
func (s *Server) post(m Message, fault *Error) (any, *Error) {
	if m.Chat < 0 && m.Topic == 1 { // the General topic is reached only by naming none
		fault = badRequest("message thread not found")
	}
	if err := cmp.Or(s.reach(m.Chat), fault); err != nil {
		return nil, err
	}
	s.lastID[m.Chat]++
	m.Entities = m.Entities[:min(len(m.Entities), maxEntities)]
	m.ID, m.Mentions, m.Time = s.lastID[m.Chat], m.mentions(), time.Now()
	s.sent = append(s.sent, m)
	return m.object(), nil
}

func (m Message) checkButtons() *Error {
	for _, b := range slices.Concat(m.Keyboard.Rows...) {
		if b.Text == "" || b.Data == "" || len(b.Data) > 64 {
			return badRequest("BUTTON_DATA_INVALID")
		}
	}
	return nil
}

func (s *Server) reach(chat int64) *Error {
	if err, met := s.chats[chat]; met {
		return err
	}
	return badRequest("chat not found")
}

// getUpdates confirms what is before the offset, and waits for the rest. As
// in Telegram, allowed_updates applies only to later updates.
func (s *Server) getUpdates(ctx context.Context, p params) (result []map[string]any, err *Error) {
	var poll int
	s.mu.Change(func() {
		if s.webhook != "" {
			err = &Error{Code: 409, Description: "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"}
			return
		}
		s.updates = slices.DeleteFunc(s.updates, func(u update) bool { return u.id < p.Offset })
		if p.Allowed != nil {
			s.allowed = p.Allowed
		}
		s.polls++
		poll, s.waiting = s.polls, 0
		if p.Timeout > 0 {
			s.waiting = poll
		}
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(p.Timeout)*time.Second)
	defer cancel()
	s.mu.Wait(ctx, func() bool {
		return len(s.updates) > 0 || s.polls != poll || s.closed
	})
	result = []map[string]any{}
	s.mu.Change(func() {
		if s.polls != poll {
			err = &Error{Code: 409, Description: "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"}
			return
		}
		s.waiting = 0
		for _, u := range s.updates[:min(len(s.updates), cmp.Or(p.Limit, 100), 100)] {
			result = append(result, map[string]any{"update_id": u.id, u.kind: u.object})
		}
	})
	return result, err
}
