-- For wrk: posts the lines of a file in turn, and prints the outcome as one line of JSON.
-- Arguments: the file, the key, and optionally the mean pause before each request in milliseconds.
local requests, turn = {}, 0

function init(arguments)
    wrk.method = "POST"
    wrk.headers["Authorization"] = "Bearer " .. arguments[2]
    wrk.headers["Content-Type"] = "application/json"
    for body in io.lines(arguments[1]) do
        requests[#requests + 1] = wrk.format(nil, nil, nil, body)
    end
    local pause = tonumber(arguments[3])
    if pause > 0 then
        delay = function() return math.floor(2 * pause * math.random() + 0.5) end
    end
end

function request()
    turn = turn % #requests + 1
    return requests[turn]
end

function done(summary, latency)
    local errors = summary.errors
    print(string.format('{"rate": %f, "p50": %f, "p99": %f, "errors": %d}',
        summary.requests / summary.duration * 1e6,
        latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
        errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
