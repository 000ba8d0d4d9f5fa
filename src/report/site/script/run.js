"use strict";

// The files of this folder make one script, in the order that CMakeLists.txt gives. This is the first.
//
// The page is a function of the run and of `state`, which the URL's fragment mirrors. Users' data enters the DOM only
// through `element`, as text; the Content-Security-Policy refuses every way of parsing a string as HTML.

// `rank` is the order of "failures first".
const STATUSES = {
  failed: { label: "Failed", plural: "Failed", rank: 0 },
  error: { label: "Error", plural: "Errors", rank: 1 },
  passed: { label: "Passed", plural: "Passed", rank: 3 },
  skipped: { label: "Skipped", plural: "Skipped", rank: 2 },
};

const byId = (id) => document.getElementById(id);
const narrow = matchMedia("(max-width: 50rem)");

const run = JSON.parse(byId("data").textContent);
const tests = run.tests ?? [];
const errors = run.errors ?? [];
const warnings = run.warnings ?? [];
const coverage = run.coverage ?? [];
const mutation = run.mutation;
const totals = Object.fromEntries(
  Object.keys(STATUSES).map((status) => [status, tests.filter((test) => test.status === status).length]),
);
