package acp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

type object = map[string]any

// A fake is an ACP agent: this binary, run again with its quirks as arguments.
// It has no model. A prompt is a list of what to do, such as "say Hello; crash",
// and a session is a file of prompts in its working folder.
type fake struct {
	quirks  []string
	in      *bufio.Scanner
	session string
	model   string
	method  string  // by which it was told to authenticate
	prompt  message // the one that it owes an answer
	steer   message // the latest that it read

	messages int
}

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		SessionID, MethodID, Value string
		Prompt                     []struct{ Text string }
	}
	Result struct {
		Outcome struct{ Outcome, OptionID string }
	}
}

func runFake(quirks []string) {
	f := &fake{quirks: quirks, in: bufio.NewScanner(os.Stdin), model: "small"}
	for _, quirk := range quirks {
		if script, ok := strings.CutPrefix(quirk, "first:"); ok {
			f.follow(script)
		}
	}
	for {
		f.serve(f.read())
	}
}

func (f *fake) has(quirk string) bool { return slices.Contains(f.quirks, quirk) }

func (f *fake) read() (m message) {
	if !f.in.Scan() || json.Unmarshal(f.in.Bytes(), &m) != nil {
		os.Exit(9)
	}
	return m
}

func (f *fake) serve(m message) {
	switch m.Method {
	case "initialize":
		version, can := 1, object{}
		if f.has("future") {
			version = 99
		}
		if f.has("forks") {
			can["fork"] = object{}
		}
		answer(m, object{"protocolVersion": version, "agentCapabilities": object{"loadSession": !f.has("forgets"), "sessionCapabilities": can}})
	case "authenticate":
		f.method = m.Params.MethodID
		answer(m, object{})
	case "session/new", "session/load", "session/fork":
		f.open(m)
	case "session/set_config_option":
		if f.model = m.Params.Value; f.model != "large" {
			refuse(m, -32602, "no such model")
			return
		}
		answer(m, object{})
	case "session/prompt":
		f.prompt = m
		text := m.Params.Prompt[0].Text
		_ = os.WriteFile(f.session, []byte(past(f.session)+text+"\n"), 0o600)
		f.follow(text[strings.LastIndex(text, "\n")+1:])
		f.end("end_turn")
	default:
		answer(m, object{})
	}
}

func (f *fake) open(m message) {
	_, err := os.Stat(m.Params.SessionID)
	switch {
	case f.has("keyless"):
		refuse(m, -32000, "Authentication required")
		return
	case m.Method == "session/load" && err != nil && f.has("brittle"):
		f.follow("log no such session; exit 1")
	case m.Method == "session/load" && err != nil:
		refuse(m, -32002, "no such session")
		return
	case m.Method == "session/load":
		f.session = m.Params.SessionID
		for range 2000 { // more than the SDK would queue
			f.say("an old answer")
		}
	default:
		f.session = "session-" + strconv.Itoa(os.Getpid())
		_ = os.WriteFile(f.session, []byte(past(m.Params.SessionID)), 0o600)
	}
	answer(m, object{"sessionId": f.session, "configOptions": []object{{
		"id": "model", "name": "Model", "type": "select", "category": "model", "currentValue": "small", "options": []object{},
	}}})
}

func past(session string) string {
	data, _ := os.ReadFile(session)
	return string(data)
}

func (f *fake) follow(script string) {
	for step := range strings.SplitSeq(script, "; ") {
		verb, rest, _ := strings.Cut(step, " ")
		f.do(verb, rest)
	}
}

func (f *fake) do(verb, rest string) {
	switch verb {
	case "say":
		f.say(rest)
	case "message": // one of its own
		f.messages++
		f.update(object{"sessionUpdate": "agent_message_chunk", "messageId": strconv.Itoa(f.messages), "content": object{"type": "text", "text": rest}})
	case "more": // of the latest message
		f.update(object{"sessionUpdate": "agent_message_chunk", "messageId": strconv.Itoa(f.messages), "content": object{"type": "text", "text": rest}})
	case "broken": // as opencode's plugin says it
		send(object{"method": "_rouse/broken", "params": object{"messageId": strconv.Itoa(f.messages), "bytes": json.Number(rest)}})
	case "written": // as the plugin says it, of the message with a number
		number, bytes, _ := strings.Cut(rest, " ")
		send(object{"method": "_rouse/written", "params": object{"sessionId": f.session, "messageId": number, "bytes": json.Number(bytes)}})
	case "recall":
		f.say(past(f.session))
	case "model":
		f.say(f.model)
	case "method":
		f.say(f.method)
	case "pid":
		f.say(strconv.Itoa(os.Getpid()))
	case "tool":
		f.update(object{"sessionUpdate": "tool_call", "toolCallId": "1", "title": rest, "status": "in_progress"})
	case "compact":
		f.update(object{"sessionUpdate": "tool_call", "toolCallId": "1", "title": "Compact conversation", "kind": "think", "status": "in_progress"})
	case "result":
		f.update(object{"sessionUpdate": "tool_call_update", "toolCallId": "1", "status": "completed"})
	case "ask":
		f.say(f.ask(rest))
	case "beg":
		f.ask(rest)
	case "listen":
		f.prompt = f.read()
	case "total":
		f.update(object{"sessionUpdate": "usage_update", "used": 1, "size": 2, "cost": object{"amount": json.Number(rest), "currency": "USD"}})
	case "read":
		f.steer = f.read()
	case "steered":
		answer(f.steer, object{"outcome": rest})
	case "next": // the prompt that it read takes over
		f.end("end_turn")
		f.prompt = f.steer
	case "end":
		f.end(rest)
	case "idle": // it ends with no token spent
		answer(f.prompt, object{"stopReason": rest, "usage": object{"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}})
		f.prompt = message{}
	case "fail":
		refuse(f.prompt, -32603, rest)
		f.prompt = message{}
	default:
		f.misbehave(verb, rest)
	}
}

func (f *fake) misbehave(verb, rest string) {
	switch verb {
	case "log":
		fmt.Fprintln(os.Stderr, rest)
	case "print":
		fmt.Println(rest)
	case "signal":
		_ = os.WriteFile(rest, nil, 0o600)
	case "exit":
		status, _ := strconv.Atoi(rest)
		syscall.Exit(status) // os.Exit would wait a second under -race
	case "crash":
		fmt.Print(`{"jsonrpc`)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		fallthrough
	case "hang":
		time.Sleep(time.Hour)
	case "ramble":
		for {
			f.update(object{"sessionUpdate": "agent_" + rest + "_chunk", "content": object{"type": "text", "text": strings.Repeat("x", 1<<20)}})
		}
	case "babble":
		for {
			fmt.Print(strings.Repeat("x", 1<<20))
		}
	case "pester":
		for id := 0; ; id++ {
			send(object{"id": id, "method": "fs/read_text_file"})
		}
	}
}

// ask asks leave for a call, given as its kind and title, and returns the answer.
func (f *fake) ask(call string) string {
	kind, title, _ := strings.Cut(call, " ")
	var options []object
	for _, kind := range []string{"allow_always", "allow_once", "reject_always", "reject_once"} {
		options = append(options, object{"optionId": kind, "name": kind, "kind": kind})
	}
	send(object{"id": "ask", "method": "session/request_permission", "params": object{
		"sessionId": f.session, "toolCall": object{"toolCallId": "2", "kind": kind, "title": title}, "options": options,
	}})
	return f.read().Result.Outcome.OptionID
}

func (f *fake) end(reason string) {
	answer(f.prompt, object{"stopReason": reason, "usage": object{"inputTokens": 3, "cachedReadTokens": 4, "outputTokens": 2, "totalTokens": 9}})
	f.prompt = message{}
}

func (f *fake) say(text string) {
	f.update(object{"sessionUpdate": "agent_message_chunk", "content": object{"type": "text", "text": text}})
}

func (f *fake) update(u object) {
	send(object{"method": "session/update", "params": object{"sessionId": f.session, "update": u}})
}

func answer(to message, result object) {
	if to.ID != nil {
		send(object{"id": to.ID, "result": result})
	}
}

func refuse(to message, code int, text string) {
	send(object{"id": to.ID, "error": object{"code": code, "message": text}})
}

func send(m object) {
	m["jsonrpc"] = "2.0"
	if json.NewEncoder(os.Stdout).Encode(m) != nil {
		os.Exit(9)
	}
}
