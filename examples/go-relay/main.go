// An app behind `lacre relay`, which stores, retries and orders its events. The app only verifies and saves.
//
//	WEBHOOK_SECRET=whsec_… go run .
//	LACRE_SECRET=whsec_… lacre relay --listen 8402 --to localhost:3000/hooks --database inbox.db
package main

import (
	"cmp"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"sync"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

type event struct {
	Data struct {
		Object struct{ ID, Object, Status string }
	}
}

// Each subscription's status. A real app keeps them in its database.
var statuses sync.Map

func main() {
	webhook, err := standardwebhooks.NewWebhook(os.Getenv("WEBHOOK_SECRET"))
	if err != nil || os.Getenv("WEBHOOK_SECRET") == "" {
		log.Fatal("WEBHOOK_SECRET must be the endpoint's secret")
	}

	http.HandleFunc("POST /hooks", func(w http.ResponseWriter, r *http.Request) {
		var received event
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 10<<20))
		if err != nil || webhook.Verify(body, r.Header) != nil || json.Unmarshal(body, &received) != nil {
			http.Error(w, "refused", http.StatusUnauthorized)
			return
		}
		object := received.Data.Object
		if object.Object != "subscription" {
			return
		}
		// The relay sends one event at a time for each object. It may send one twice, which saving a state can bear.
		switch r.Header.Get("lacre-state") {
		case "latest":
			statuses.Store(object.ID, object.Status)
		case "superseded":
			// A newer state has been sent, or is on its way.
		default:
			// A real app fetches the subscription from the sender's API here.
			statuses.Store(object.ID, "to be fetched")
		}
	})

	http.HandleFunc("GET /subscriptions/{id}", func(w http.ResponseWriter, r *http.Request) {
		status, _ := statuses.Load(r.PathValue("id"))
		json.NewEncoder(w).Encode(status)
	})

	// The signature does not cover lacre-state, so only the relay may reach this address.
	log.Fatal(http.ListenAndServe("127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "3000"), nil))
}
