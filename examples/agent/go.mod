module github.com/interlock-guard/interlock/examples/agent

go 1.26.0
