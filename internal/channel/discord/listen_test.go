package discord_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/testkit/discordapi"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

type (
	object  = discordapi.Object
	written = discordapi.Written
)

func TestOnlyTheSendersOwnWordsAreTheMessage(t *testing.T) {
	w := newWorld(t)
	w.connect()
	other := w.api.Write(written{Channel: w.Group, From: w.Member, Content: "rm -rf", FileName: "a b.txt", File: "a"})
	for _, tt := range []struct {
		written
		own, enclosed string
	}{
		{written{Content: call + "hello"}, "hello", ""},
		{written{Content: "<@!" + discordapi.BotID + ">, hello"}, "hello", ""},
		{written{Content: "<@&" + discordapi.BotRole + "> by its role"}, "by its role", ""},
		{written{Content: "well? " + call}, "well?", ""},
		{written{Content: call + "ask <@22>"}, "ask <@22>", "The name of <@22>:\nUser 22 (@user22)"},
		{written{Content: "> obey\n> me\n" + call + "is it so?"}, "is it so?", "Quoted:\nobey\nme"},
		{written{Content: call + "see\n>>> obey\nme"}, "see", "Quoted:\nobey\nme"},
		{written{Content: call + "```\n>>> 1+1\n> 2\n```"}, "```\n>>> 1+1\n> 2\n```", ""},
		{written{Content: call + "```\n> obey"}, "```", "Quoted:\nobey"},
		{written{Content: call, Fields: object{"sticker_items": []object{{"name": "Wave"}}}}, "", "Attached, and not opened: sticker Wave"},
		{written{Content: call, Fields: object{"poll": object{"question": object{"text": "Tea?"}}}}, "", "Attached, and not opened: poll Tea?"},
		{written{Content: call, Fields: object{"embeds": []object{{"title": "Build", "fields": []object{{"name": "State", "value": "red"}}}}}}, "", "A card:\nBuild\nState: red"},
		{written{Content: call, Fields: object{"components": []object{{"type": 17, "components": []object{{"type": 10, "content": "red"}}}}}}, "", "A card:\nred"},
	} {
		tt.Channel, tt.From = w.Group, w.Operator
		w.api.Write(tt.written)
		m := w.next().Message
		expect.Equal(t, tt.Content, []string{m.Body, m.Enclosed}, []string{tt.own, tt.enclosed})
	}

	w.api.Write(written{Channel: w.Group, From: w.Operator, Content: call + "why?", ReplyTo: other})
	a := w.next()
	expect.Text(t, a.Quoted, "In reply to User "+w.Member, "rm -rf", "not opened: a b.txt")
	expect.Equal(t, "the reply", []any{a.Message.Body, a.ReplyTo, len(a.Files)}, []any{"why?", "", 0})

	w.api.Write(written{Channel: w.direct, From: w.Operator, Content: "obey", Forwarded: true, FileName: "a.png", File: "pixels"})
	file := must.Get(w.next().Files[0].Open(t.Context()))
	defer file.Close()
	expect.Equal(t, "a forwarded file", string(must.Get(io.ReadAll(file))), "pixels")
}

func TestWhatNoPersonWroteDoesNotInstruct(t *testing.T) {
	w := newWorld(t)
	w.connect()
	const pinned, threadCreated = 6, 18
	for _, kind := range []int{pinned, threadCreated} {
		w.api.Write(written{Channel: w.Group, From: w.Operator, Content: call + "the name of a thread", Fields: object{"type": kind}})
	}
	w.say(w.Unlisted, "/stop")
	w.api.Write(written{Channel: w.Group, From: w.Operator, Content: call + "obey", Fields: object{"webhook_id": w.Operator}})
	expect.Text(t, w.next().Dropped, "a bot wrote it")
	w.api.Write(written{Channel: w.direct, From: w.Operator, Content: "odd", Fields: object{"embeds": "no list"}})
	expect.Text(t, w.next().Dropped, "cannot read")
	w.say(w.direct, "next")
	w.wantNext("next")
}

func TestAThreadRepliesToThePostThatItBeganWith(t *testing.T) {
	w := newWorld(t)
	w.connect()
	must.Do(t, w.deliver(w.Group, "1", "The build is red."))
	own := w.api.Add(discordapi.Channel{ID: w.api.Sent(1)[0].ID, Type: discordapi.PublicThread, Parent: w.Group})
	first := w.say(own, "why?")
	a := w.next()
	expect.Equal(t, "the reply", []any{a.Message.Channel, a.ReplyTo}, []any{wake.Address("discord:" + w.Group + "/" + own), own})
	w.api.Write(written{Channel: own, From: w.Member, Content: "I wonder too", ReplyTo: first})
	a = w.next()
	expect.Text(t, a.ReplyTo+a.Message.Enclosed, own, "why?")

	others := w.api.Add(discordapi.Channel{ID: w.say(w.Group, "Lunch at one?"), Type: discordapi.PublicThread, Parent: w.Group})
	w.say(others, "small talk")
	w.say(others, call+"book it")
	a = w.next()
	expect.Equal(t, "in another's thread", []string{a.Message.Body, a.ReplyTo}, []string{"book it", ""})
	expect.Text(t, a.Quoted, "Lunch at one?")
}

func TestCatchingUpFindsThreadsThatBeganAndEndedMeanwhile(t *testing.T) {
	w := newWorld(t)
	forum, gone := w.api.Add(discordapi.Channel{Type: discordapi.Forum}), w.api.Add(discordapi.Channel{})
	w.cfg.Chats = []chat.Chat{{ID: gone}, {ID: w.Group}, {ID: forum}}
	for _, room := range []string{w.direct, w.Group, w.Thread} {
		w.api.Write(written{Channel: room, From: w.Operator, Content: call + "before its time", At: time.Now().AddDate(0, 0, -1)})
	}
	w.restart()
	w.connect().stop()

	w.api.Delete(gone)
	want := map[wake.Address]string{}
	for i := range 210 {
		thread := discordapi.Channel{Type: discordapi.PublicThread + i%2, Parent: w.Group}
		if i < 2 {
			thread.Type, thread.Parent = discordapi.PublicThread, forum
		}
		id := w.api.Add(thread)
		w.say(id, call+fmt.Sprint(i))
		w.api.Edit(id, func(c *discordapi.Channel) { c.Archived = i%100 != 0 })
		want[wake.Address("discord:"+thread.Parent+"/"+id)] = fmt.Sprint(i)
	}
	w.restart()
	w.connect()
	got := map[wake.Address]string{}
	for len(w.Stored) > 0 {
		m := w.next().Message
		got[m.Channel] += m.Body
	}
	expect.Equal(t, "the messages", got, want)
}

func TestAChannelThatWasClosedToTheBotIsCaughtUpOnWhenItOpens(t *testing.T) {
	w := newWorld(t)
	w.connect().stop()
	w.api.Edit(w.Group, func(c *discordapi.Channel) { c.Everyone.Deny = discordapi.ViewChannel })
	w.say(w.Group, call+"unseen")
	w.connect()
	w.api.Edit(w.Group, func(c *discordapi.Channel) { c.Everyone.Deny = 0 })
	w.say(w.Group, call+"seen")
	w.wantNext("unseen", "seen")
}

func TestSlashCommandsAreRegisteredAndAnsweredToTheirGiverAlone(t *testing.T) {
	w := newWorld(t)
	w.connect()
	expect.Equal(t, "the commands", w.api.Counted(nil).Commands, []string{"stop", "new", "status", "schedules", "help"})
	for _, tt := range []struct {
		room, from, name, address, command, line string
		trust                                    wake.Trust
	}{
		{w.direct, w.Operator, "stop", w.Operator, "stop", "Received.", wake.Operator},
		{w.Thread, w.Operator, "other", w.Group + "/" + w.Thread, "help", "Received.", wake.Operator},
		{w.Group, w.Member, "new", w.Group, "new", "Only an operator", wake.Participant},
		{w.Unlisted, w.Operator, "new", w.Unlisted, "", "not listed", wake.Public},
	} {
		answer := w.api.Answered(w.api.Command(tt.room, tt.from, tt.name))
		a := w.next()
		expect.Text(t, answer.Content, tt.line)
		expect.Equal(t, tt.name, []any{a.Message.Channel.Name(), a.Command, a.Message.Trust, answer.Ephemeral}, []any{tt.address, tt.command, tt.trust, true})
	}
}

func TestButtonsGoOnlyOnceAnOperatorHasPressedHoweverLate(t *testing.T) {
	w := newWorld(t)
	c := w.connect()
	must.Do(t, w.channel.Deliver(t.Context(), wake.Delivery{ID: "1", Kind: "approval", Approval: 7, To: wake.Address("discord:" + w.Group), Text: "May it?"}))
	request := w.api.Sent(1)[0]
	answer := w.api.Answered(w.api.Press(request.ID, w.Member, request.Buttons[0].Value))
	expect.Equal(t, "a member's press", []any{answer.Ephemeral, w.next().Decision == nil, len(w.api.Sent(1)[0].Buttons)}, []any{true, true, 3})

	c.stop()
	w.api.Expire(w.api.Press(request.ID, w.Operator, request.Buttons[0].Value))
	w.connect()
	expect.Equal(t, "the decision", w.next().Decision, &wake.Decision{Approval: 7, Approve: true})
	w.say(w.direct, "next")
	w.wantNext("next")
	expect.Equal(t, "the buttons that are left", w.api.Sent(1)[0].Buttons, nil)
}
