package chat

import "strings"

// Commands are those that an operator can give, each with a few words on it for a service's menu.
var Commands = []struct{ Name, About string }{
	{"stop", "End the running turn"},
	{"new", "Forget this talk"},
	{"status", "Show what the agent is doing"},
	{"schedules", "List jobs and reminders"},
	{"help", "List the commands"},
}

// command returns the command that a message is, or "". With more words or a file it is a
// message for the agent, as "/new idea" and "/help me" are. Only a stop counts whatever follows it.
func (c *Channel) command(in Incoming) string {
	first, rest := in.Command, []string(nil)
	if typed, ok := strings.CutPrefix(strings.TrimSpace(in.Text), c.service.CommandPrefix); ok && first == "" && in.Files == nil && typed != "" {
		words := strings.Fields(typed)
		first, rest = words[0], words[1:]
	}
	first = strings.ToLower(strings.Trim(first, " .!"))
	for _, known := range Commands {
		if known.Name == first && (len(rest) == 0 || first == "stop") {
			return first
		}
	}
	if in.Command != "" {
		return "help"
	}
	return ""
}
