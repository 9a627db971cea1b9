package console

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/words"
)

// A command is typed in place of a message.
type command struct {
	name, argument, help string
	run                  func(m *model, argument string) (tea.Cmd, error)
}

func (c command) usage() string { return strings.TrimSpace(c.name + " " + c.argument) }

var commands = []command{
	{"/clear", "", "start this conversation afresh", func(m *model, _ string) (tea.Cmd, error) {
		text := fmt.Sprintf("Clear %s? %s forgets it, and drops its appointment.", m.conversation, m.agent)
		m.question = &question{text, clearConversation(m.agent, m.conversation)}
		return nil, nil
	}},
	{"/fork", "NAME", "go on in a copy, chat:NAME", func(m *model, to string) (tea.Cmd, error) {
		return m.do(fork(m.agent, m.conversation, to)), nil
	}},
	{"/chat", "NAME", "open or start chat:NAME", (*model).openChat},
	{"/agent", "NAME", "go to an agent", (*model).openAgent},
	{"/schedules", "", "list the schedules", func(m *model, _ string) (tea.Cmd, error) {
		m.toggle(schedulesPane)
		return nil, nil
	}},
	{"/approvals", "", "see the calls that wait", func(m *model, _ string) (tea.Cmd, error) { return nil, m.showRequests() }},
	{"/show", "TURN", "read a turn whole", (*model).showTyped},
	{"/retry", "", "queue all that failed again", func(m *model, _ string) (tea.Cmd, error) {
		return m.do(retry(m.agent, m.depth)), nil
	}},
	{"/stop", "", "end all turns and workers", func(m *model, _ string) (tea.Cmd, error) { return m.do(stop(m.agent)), nil }},
	{"/pause", "", "let the agent start no turn", func(m *model, _ string) (tea.Cmd, error) { return m.do(pause(m.agent, true)), nil }},
	{"/resume", "", "let it go on", func(m *model, _ string) (tea.Cmd, error) { return m.do(pause(m.agent, false)), nil }},
	{"/help", "", "list keys and commands", func(m *model, _ string) (tea.Cmd, error) {
		m.toggle(helpPane)
		return nil, nil
	}},
	{"/quit", "", "leave; the agents carry on", func(*model, string) (tea.Cmd, error) { return tea.Quit, nil }},
}

// parseCommand splits text whose first word is a slash and letters. A path such as /etc/hosts is no command.
func parseCommand(text string) (word, argument string, ok bool) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "/") || strings.Contains(text, "\n") {
		return "", "", false
	}
	word, argument, _ = strings.Cut(text, " ")
	word = strings.ToLower(word)
	return word, strings.TrimSpace(argument), strings.Trim(word[1:], "abcdefghijklmnopqrstuvwxyz") == ""
}

// matches returns the commands that what is typed could become.
func (m *model) matches() []command {
	word, _, ok := parseCommand(m.editor.text)
	if !ok {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(commands), func(c command) bool { return !strings.HasPrefix(c.name, word) })
}

// submit acts on what is typed. What cannot be acted on stays in the editor.
func (m *model) submit() tea.Cmd {
	text := m.editor.text
	if word, argument, ok := parseCommand(text); ok {
		cmd, err := m.runCommand(word, argument)
		if err != nil {
			m.fail(err)
			return nil
		}
		m.editor.set("")
		return cmd
	}
	if strings.TrimSpace(text) == "" || m.agent == "" {
		return nil
	}
	if why := whyReadOnly(m.conversation); why != "" {
		m.fail(errors.New(why + ". ctrl+o takes your text to the next conversation."))
		return nil
	}
	if _, _, escaped := parseCommand(text[1:]); escaped && text[0] == '/' {
		text = text[1:]
	}
	m.editor.set("")
	m.anchor = nil
	return m.do(send(m.agent, m.conversation, text))
}

func (m *model) runCommand(word, argument string) (tea.Cmd, error) {
	var names []string
	for _, c := range commands {
		switch {
		case c.name != word:
			names = append(names, c.name)
		case (c.argument == "") != (argument == ""):
			return nil, fmt.Errorf("type it as %s", c.usage())
		default:
			return c.run(m, argument)
		}
	}
	return nil, fmt.Errorf("there is no command %.40s; %s (to send it as text, begin with //)", word, words.Hint(word, names))
}

func (m *model) openChat(typed string) (tea.Cmd, error) {
	address, err := inbox.ParseAddress("chat:" + strings.TrimPrefix(typed, "chat:"))
	if err == nil {
		m.open(m.agent, string(address))
	}
	return nil, err
}

func (m *model) openAgent(typed string) (tea.Cmd, error) {
	if i := slices.IndexFunc(m.state.agents, func(a api.Agent) bool { return strings.EqualFold(a.ID, typed) }); i >= 0 {
		m.open(m.state.agents[i].ID, mainConversation)
		return nil, nil
	}
	ids := api.Each(m.state.agents, func(a api.Agent) string { return a.ID })
	return nil, fmt.Errorf("there is no agent %.40q; %s", typed, words.Hint(typed, ids))
}
