// Guest is the Windows program that hnswine's tests run. Its first argument says what it does.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"time"
)

func main() {
	switch os.Args[1] {
	case "echo":
		fmt.Fprintf(os.Stderr, "%q", os.Args[2:])
		if _, err := io.Copy(os.Stdout, os.Stdin); err != nil {
			log.Fatal(err)
		}
		os.Exit(7)
	case "write":
		if err := os.WriteFile(`C:\note.txt`, []byte("kept"), 0o644); err != nil {
			log.Fatal(err)
		}
	case "abandon":
		startChild()
	case "deaf":
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
		fallthrough
	case "wait":
		startChild()
		fmt.Println("ready")
		fallthrough
	case "sleep":
		time.Sleep(time.Hour)
	}
}

func startChild() {
	if err := exec.Command(os.Args[0], "sleep").Start(); err != nil {
		log.Fatal(err)
	}
}
