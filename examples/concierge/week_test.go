package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A shop is the product on a SQLite file. In a bubble of synctest its clock begins at midnight UTC on Saturday, 1 January 2000.
type shop struct {
	*product
	t        *testing.T
	database string

	mu    sync.Mutex
	texts map[string][]string // by phone, each with its time in UTC
}

func openShop(t *testing.T) *shop {
	s := &shop{t: t, database: filepath.Join(t.TempDir(), "concierge.db"), texts: map[string][]string{}}
	s.product = &product{customers: records(t.TempDir()), runner: assistant{}, send: func(phone, text string) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.texts[phone] = append(s.texts[phone], time.Now().UTC().Format("Mon 15:04 ")+text)
		return nil
	}}
	s.start()
	t.Cleanup(s.stop) // a bubble must end with no goroutine left
	return s
}

func (s *shop) start() {
	if err := s.open(s.t.Context(), s.database, ""); err != nil {
		s.t.Fatal(err)
	}
}

func (s *shop) stop() {
	if err := s.engine.Close(context.Background()); err != nil {
		s.t.Error(err)
	}
}

// do makes a request, lets all that it sets off happen, and returns the answer.
func (s *shop) do(method, path, body string) string {
	s.t.Helper()
	w := httptest.NewRecorder()
	s.routes().ServeHTTP(w, httptest.NewRequest(method, "/customers/"+path, strings.NewReader(body)))
	if synctest.Wait(); w.Code >= http.StatusBadRequest {
		s.t.Fatalf("%s %s: %d %s", method, path, w.Code, w.Body)
	}
	return w.Body.String()
}

// want holds what a phone has got since it was last looked at.
func (s *shop) want(phone string, texts ...string) {
	s.t.Helper()
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.texts[phone], texts) {
		s.t.Errorf("%s got %q, want %q", phone, s.texts[phone], texts)
	}
	delete(s.texts, phone)
}

const day = 24 * time.Hour

func TestEachCustomerIsRemindedAtTheirOwnEight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shop := openShop(t)
		shop.do("PUT", "ana", `{"phone": "+81555", "timeZone": "Asia/Tokyo", "usdPerDay": 1}`)
		shop.do("POST", "ana/texts", "Remind me daily at 8 to stretch")
		time.Sleep(2 * day) // takes no time
		shop.want("+81555", "Sat 00:00 I will.", "Sat 23:00 Time to stretch.", "Sun 23:00 Time to stretch.")
	})
}

func TestAWeekWithADeployAMoveAnEditAndAnErasure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shop := openShop(t)
		shop.do("PUT", "ana", `{"phone": "+81555", "timeZone": "Asia/Tokyo", "usdPerDay": 1}`)
		shop.do("PUT", "bob", `{"phone": "+1555", "timeZone": "America/New_York", "usdPerDay": 1}`)
		shop.do("POST", "ana/texts", "Remind me daily at 8 to stretch")
		shop.do("POST", "bob/texts", "Remind me daily at 8 to run")
		time.Sleep(day)
		shop.stop()
		shop.start()
		time.Sleep(day)
		shop.want("+81555", "Sat 00:00 I will.", "Sat 23:00 Time to stretch.", "Sun 23:00 Time to stretch.")
		shop.want("+1555", "Sat 00:00 I will.", "Sat 13:00 Time to run.", "Sun 13:00 Time to run.")

		shop.do("POST", "ana/reminders/stretch/times", "0 20 * * *")
		shop.do("PUT", "bob", `{"phone": "+44555", "timeZone": "Europe/London", "usdPerDay": 1}`)
		time.Sleep(2 * day)
		shop.want("+81555", "Mon 11:00 Time to stretch.", "Tue 11:00 Time to stretch.")
		shop.want("+44555", "Mon 08:00 Time to run.", "Tue 08:00 Time to run.")

		shop.do("POST", "ana/texts", "Stop reminding me to stretch")
		shop.do("DELETE", "bob", "")
		shop.do("PUT", "bob", `{"phone": "+44777", "timeZone": "Europe/London", "usdPerDay": 1}`)
		time.Sleep(3 * day)
		shop.want("+81555", "Wed 00:00 I have stopped.")
		shop.want("+1555")
		shop.want("+44555")
		shop.want("+44777")
		if left := shop.do("GET", "bob/reminders", "") + shop.do("GET", "bob/spend", ""); left != "[]\n[]\n" {
			t.Errorf("a new customer of that id has %s", left)
		}
	})
}

func TestACustomerPastTheirAllowanceWaitsForTheirOwnMidnight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shop := openShop(t)
		shop.do("PUT", "ana", `{"phone": "+81555", "timeZone": "Asia/Tokyo", "usdPerDay": 0.01}`)
		shop.do("POST", "ana/texts", "Remind me daily at 8 to stretch")
		shop.do("POST", "ana/texts", "Stop reminding me to stretch")
		time.Sleep(day)
		shop.want("+81555", "Sat 00:00 I will.", "Sat 00:00 You have used today's allowance. I will get to this after midnight.", "Sat 15:00 I have stopped.")
		if spend := shop.do("GET", "ana/spend", ""); strings.Count(spend, `"Turns":1,`) != 2 || !strings.Contains(spend, "2000-01-02") {
			t.Errorf("the spend is %s", spend)
		}
	})
}
