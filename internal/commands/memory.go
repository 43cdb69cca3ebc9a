package commands

import (
	"fmt"
	"strconv"
	"strings"

	"errand/internal/markdown"
	"errand/internal/text"
	"errand/memory"
	"errand/skills"
)

const factsPerPage = 30

var errOwnersOnly = &skills.Problem{What: "Only an owner can change the team's facts.", Fix: "Ask an owner to do it."}

func remember(in *invocation) (string, error) {
	statement := in.arguments
	word, rest := text.CutWord(statement)
	team := strings.EqualFold(strings.TrimRight(word, ":,"), "team")
	if team {
		statement = rest
	}
	if statement == "" {
		return "", &skills.Problem{What: "Tell me what to remember:", Fix: in.typed("remember I take my coffee black")}
	}
	if team && !in.asker.Owner {
		return "", errOwnersOnly
	}
	in.tx.After(in.Memory.Wake)
	fact, err := memory.ViewOf(in.call()).Add(in.tx, statement, team)
	if err != nil {
		return "", err
	}
	return "Remembered " + markdown.Literal(fact.String()), nil
}

func showMemory(in *invocation) (string, error) {
	view := memory.ViewOf(in.call())
	verb, rest := text.CutWord(strings.ToLower(in.arguments))
	number, notNumber := strconv.ParseInt(strings.TrimPrefix(rest, "#"), 10, 32)
	switch {
	case verb == "forget" && notNumber != nil:
		return "", &skills.Problem{What: "Give the fact's number:", Fix: in.typed("memory forget 12")}
	case verb == "forget":
		fact, err := view.Forget(in.tx, number)
		if err != nil {
			return "", err
		}
		if fact.Scope == memory.Team && !in.asker.Owner {
			return "", errOwnersOnly
		}
		return "Forgot " + markdown.Literal(fact.String()), nil
	case verb == "":
		return in.factPage(view, 1)
	case verb == "page" && notNumber == nil && number > 0:
		return in.factPage(view, int(number))
	}
	facts, err := view.Search(in.tx, in.arguments, factsPerPage)
	return factList(facts, "No fact has those words."), err
}

func (in *invocation) factPage(view memory.View, page int) (string, error) {
	facts, err := view.List(in.tx, (page-1)*factsPerPage, factsPerPage+1)
	if len(facts) > factsPerPage {
		return factList(facts[:factsPerPage], "") + "\n\nOlder ones: " + in.typed(fmt.Sprint("memory page ", page+1)), err
	}
	return factList(facts, "I have no facts here. Save one with "+in.typed("remember TEXT")+"."), err
}

func factList(facts []memory.Fact, ifNone string) string {
	if len(facts) == 0 {
		return ifNone
	}
	var lines []string
	for _, fact := range facts {
		lines = append(lines, "- "+markdown.Literal(fact.String()))
	}
	return strings.Join(lines, "\n")
}
