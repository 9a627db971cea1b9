package slack

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/text/when"
)

const (
	pageSize = "200"
	// lookBack is how many messages before the cursor are searched for new replies while the chat's live messages wait.
	// Slack has no list of the threads that have new replies, so the older messages are then searched in the background.
	lookBack = 1000
	// searchAgainAfter is the wait after that search has failed.
	searchAgainAfter = time.Minute
)

// A page is part of a history, newest first, or of a thread, oldest first.
type page struct {
	Messages []message `json:"messages"`
	Metadata struct {
		Next string `json:"next_cursor"`
	} `json:"response_metadata"`
}

// catchUp receives what was written after the cursor, in order. The cursor goes no further than to when the
// socket opened: the history is read in several calls, and may have gaps after that, which the socket fills.
// afterGap tells that no other socket was open until then.
func (f *feed) catchUp(ctx context.Context, opened string, afterGap bool) error {
	missed, stoppedAt, err := f.missed(ctx, f.cursor, "", lookBack)
	if chat.IsPermanent(err) { // such as a channel that is gone, which must not keep the others from being heard
		err, opened = f.recordLoss(ctx, f.cursor, err), f.cursor
	}
	if err == nil && afterGap && stoppedAt != "" {
		err = f.searchOldThreads(ctx, stoppedAt)
	}
	if err != nil {
		return err
	}
	for _, m := range missed {
		if err := f.receive(ctx, m, min(m.TS, opened)); err != nil {
			return err
		}
	}
	return f.store(ctx, chat.Incoming{}, opened)
}

// recordLoss stores that Slack will not give the messages after a timestamp.
func (f *feed) recordLoss(ctx context.Context, since string, cause error) error {
	return f.store(ctx, chat.Incoming{
		Key: "history/" + since, Place: chat.Place{Chat: f.chat.ID}, Mentions: true,
		Unreadable: "anything that was written while rouse was away is missed, since " + cause.Error(),
	}, f.cursor)
}

// searchOldThreads starts to look for new replies under the messages before a timestamp, which takes minutes in a large
// channel. The search has a cursor of its own, so if it is cut off, the next one looks for the same replies.
func (f *feed) searchOldThreads(ctx context.Context, before string) error {
	source := f.source + "/old-threads"
	moveCursor := func(to string) error { return f.session.Receive(ctx, chat.Incoming{Source: source, Cursor: to}) }
	since, err := f.session.Cursor(ctx, source)
	if err == nil && !timestamp.MatchString(since) {
		since, err = f.cursor, moveCursor(f.cursor)
	}
	if err != nil {
		return err
	}
	f.group.Go(func() error {
		replies, _, err := f.missed(ctx, since, before, math.MaxInt)
		for err != nil && !chat.IsPermanent(err) {
			if !when.Sleep(ctx, searchAgainAfter) {
				return nil
			}
			replies, _, err = f.missed(ctx, since, before, math.MaxInt)
		}
		return f.queue.add(func(ctx context.Context) error {
			for _, m := range replies {
				if err := f.receive(ctx, m, f.cursor); err != nil {
					return err
				}
			}
			if err != nil {
				return f.recordLoss(ctx, since, err)
			}
			return moveCursor("done")
		})
	})
	return nil
}

// missed returns the messages after since, oldest first, in the chat and in its threads. With an error, it returns those that it has found.
// It reads the history back from before, or for "" from its end. After maxOlder messages that precede since, it stops and says where.
func (f *feed) missed(ctx context.Context, since, before string, maxOlder int) (missed []message, stoppedAt string, err error) {
	conversation, err := f.conversation(ctx, f.chat.ID)
	if err != nil {
		return nil, "", err
	}
	collect := func(m message) bool {
		if m.TS > since && m.isFromOthers(f.me) {
			m.Channel = conversation
			missed = append(missed, m)
		}
		return true
	}
	var threads []string
	older := 0
	err = walk(ctx, f.callAndWait, "conversations.history", params{"channel": conversation, "latest": before}, func(m message) bool {
		if m.LatestReply > since {
			threads = append(threads, m.TS)
		}
		if m.TS <= since {
			older++
		}
		if older >= maxOlder {
			stoppedAt = m.TS
		}
		return collect(m) && stoppedAt == ""
	})
	for i := 0; i < len(threads) && err == nil; i++ {
		err = walk(ctx, f.callAndWait, "conversations.replies", params{"channel": conversation, "ts": threads[i], "oldest": since}, collect)
		if errorCode(err) == "thread_not_found" { // it has just been deleted
			err = nil
		}
	}
	slices.SortFunc(missed, func(a, b message) int { return cmp.Compare(a.TS, b.TS) })
	// A reply that was also sent to the channel has been found twice.
	return slices.CompactFunc(missed, func(a, b message) bool { return a.TS == b.TS }), stoppedAt, err
}

// walk gives visit the messages of one page after another, until it returns false.
func walk(ctx context.Context, call func(context.Context, string, params, any) error, method string, p params, visit func(message) bool) error {
	for p["limit"] = pageSize; ; {
		var found page
		if err := call(ctx, method, p, &found); err != nil {
			return err
		}
		for _, m := range found.Messages {
			if !visit(m) {
				return nil
			}
		}
		if p["cursor"] = found.Metadata.Next; p["cursor"] == "" {
			return nil
		}
	}
}
