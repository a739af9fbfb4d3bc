package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"flag"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
)

var recordAs = flag.String("record", "", "save histories and a library under this `NAME` in testdata, for later builds to open")

var (
	payloadPattern  = regexp.MustCompile(`"data":\s*"([^"]*)"`)
	workflowPattern = regexp.MustCompile(`"workflowId":\s*"([^"]*)"`)
	firstRunPattern = regexp.MustCompile(`"firstExecutionRunId":\s*"([^"]*)"`)
	closedPattern   = regexp.MustCompile(`"EVENT_TYPE_WORKFLOW_EXECUTION_(COMPLETED|CANCELED|FAILED|CONTINUED_AS_NEW)"`)
)

// execution gets a history as the Temporal Web UI does. With no runID it is the latest.
func (c *client) execution(workflowID, runID string) answer {
	c.t.Helper()
	query := url.Values{"execution.runId": {runID}, "maximumPageSize": {"1000"}}
	return c.get("/temporal/api/v1/namespaces/default/workflows/" + url.PathEscape(workflowID) + "/history?" + query.Encode()).is(200)
}

// history returns a workflow's latest history followed by its payloads decoded,
// and the other workflows that it names.
func (c *client) history(workflowID string) (text string, relatives map[string]bool) {
	c.t.Helper()
	text = string(c.execution(workflowID, "").body)
	relatives = map[string]bool{}
	for _, match := range workflowPattern.FindAllStringSubmatch(text, -1) {
		relatives[match[1]] = true
	}
	delete(relatives, workflowID)
	for _, match := range payloadPattern.FindAllStringSubmatch(text, -1) {
		payload, err := base64.StdEncoding.DecodeString(match[1])
		require.NoError(c.t, err)
		text += string(payload)
	}
	return text, relatives
}

// record saves a workflow's history once it has ended, if -record is given. Of
// one that continued as new it saves the first and the last.
func (c *client) record(name, workflowID string) {
	c.t.Helper()
	if *recordAs == "" {
		return
	}
	var last answer
	await(c.t, workflowID+" to end", func() bool {
		last = c.execution(workflowID, "")
		return closedPattern.Match(last.body)
	})
	c.save(name, last)
	if bytes.Contains(last.body, []byte(`"continuedExecutionRunId"`)) {
		c.save(name+"-first", c.execution(workflowID, string(firstRunPattern.FindSubmatch(last.body)[1])))
	}
}

// recordWithChildren records a run's workflow and those that it started.
func (c *client) recordWithChildren(name, runID string) {
	c.t.Helper()
	c.record(name, runID)
	_, children := c.history(runID)
	for child := range children {
		c.record(name+strings.TrimPrefix(child, runID), child)
	}
}

func (c *client) save(name string, a answer) {
	c.t.Helper()
	page := parse[object](a)
	require.Empty(c.t, page["nextPageToken"], "%s is too long to keep", name)
	anonymize(page)
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	require.NoError(c.t, json.NewEncoder(zip).Encode(page["history"]))
	require.NoError(c.t, zip.Close())
	write(c.t, filepath.Join("../workflows/testdata", *recordAs, name+".json.gz"), packed.Bytes())
}

// anonymize takes out what names this machine: workers, their own task queues
// and the paths in stack traces.
func anonymize(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			anonymize(element)
		}
	case object:
		delete(value, "identity")
		delete(value, "stackTrace")
		if value["kind"] == "TASK_QUEUE_KIND_STICKY" {
			value["name"] = "sticky"
		}
		for _, field := range value {
			anonymize(field)
		}
	}
}
