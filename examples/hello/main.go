// Hello is the smallest program that embeds rouse: it sends one message, and prints the answer.
//
//	go run ./examples/hello hello.db
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/wake"
)

type parrot struct{}

// Run would give turn.Prompt and turn.Tools to a model, and pass its calls to turn.Call.
func (parrot) Run(_ context.Context, turn wake.Turn) (wake.Reply, error) {
	return wake.Reply{Answer: "Done: " + turn.Messages[0].Body}, nil
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give the path of a SQLite file, or a postgres:// URL")
	}
	answer, err := ask(os.Args[1], "Say hello.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func ask(database, text string) (string, error) {
	// Without a deadline, Open waits for as long as the database cannot be reached.
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	engine, err := rouse.Open(ctx, rouse.Options{
		Database: database,
		Agents:   []wake.Agent{{ID: "helper", Runner: parrot{}}},
	})
	if err != nil {
		return "", err
	}
	defer engine.Close(ctx)

	id, err := engine.Send(ctx, wake.Message{Agent: "helper", Trust: wake.Operator, Body: text})
	if err != nil {
		return "", err
	}
	reply, err := engine.Wait(ctx, id)
	return reply.Answer, err
}
