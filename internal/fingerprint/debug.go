package fingerprint

var debug = func(*inspector, []meeting, evidence) {}
var debugMarks = func(stage, grid, float32, float32) {}
