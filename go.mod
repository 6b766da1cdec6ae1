module github.com/sluice/sluice

go 1.26.0
