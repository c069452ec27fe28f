module github.com/interlock-guard/interlock/scripts

go 1.26.0
