"""The files in deploy/monitoring, against promtool and a real Prometheus that scrapes a server."""

import json
import re
import subprocess
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
import yaml

from contract import ROOT
from harness import PATIENCE, free_port, wait_until

pytestmark = pytest.mark.plain

MONITORING = ROOT / "deploy" / "monitoring"
RULES = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"][0]["rules"]
PANELS = json.loads((MONITORING / "grafana.json").read_text())["panels"]
GRAPHS = [target["expr"].replace("$__rate_interval", "1m")
          for panel in PANELS for target in panel["targets"]]

# The samples of each series, a minute apart: when all is well, and when everything is wrong.
LATENCY = 'kgrec_request_duration_seconds_bucket{route="/recommend",le="%s"}'
SERIES = {
    'up{job="kgrec"}': ("1x90", "0x90"),
    "kgrec_ready": ("1x87 0 0 0", "0x90"),
    "kgrec_failed_commits_total": ("3x90", "0x88 1 1"),
    'kgrec_requests_total{status="200"}': ("0+1000x90", "0+1000x90"),
    'kgrec_requests_total{status="503"}': ("0+5x90", "0+20x90"),
    LATENCY % 0.025: ("0+995x90", "0+900x90"),
    LATENCY % 0.1: ("0+1000x90", "0+980x90"),
    LATENCY % "+Inf": ("0+1000x90", "0+1000x90"),
    "kgrec_connections": ("70x90", "90x90"),
    "kgrec_max_connections": ("100x90", "100x90"),
    "kgrec_replica_lag_seconds": ("2x90", "0+60x90"),
    'kgrec_job_duration_seconds_count{state="failed"}': ("1x90", "0x80 1x9"),
    'kgrec_job_duration_seconds_count{state="done"}': ("0+1x90", "0x90"),
    "kgrec_model_held_back": ("0x90", "1x90"),
    "kgrec_models_damaged": ("0x90", "1x90"),
    "kgrec_model_age_seconds": ("300000+60x90", "300000+60x90"),
    "kgrec_events": ("5x90", "5+1x90"),
}


def promtool(*arguments, stdin=None):
    done = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_fires_on_its_fault_and_is_quiet_without_it(tmp_path):
    def scenario(faulty):
        firing = [{"labels": f'{{alertname="{rule["alert"]}"}}', "value": 1} for rule in RULES]
        return {"interval": "1m",
                "input_series": [{"series": series, "values": values[faulty]}
                                 for series, values in SERIES.items()],
                "promql_expr_test": [{"expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                                      "eval_time": "90m", "exp_samples": firing if faulty else []}]}

    cases = tmp_path / "cases.json"
    cases.write_text(json.dumps({"rule_files": [str(MONITORING / "alerts.yml")],
                                 "tests": [scenario(False), scenario(True)]}))
    promtool("check", "config", MONITORING / "prometheus.yml")
    promtool("test", "rules", cases)


def test_the_manual_says_what_to_do_about_each_alert():
    manual = (ROOT / "docs" / "operations.md").read_text()
    assert re.findall(r"^\| `(Kgrec\w+)`", manual, re.M) == [rule["alert"] for rule in RULES]


@pytest.fixture
def scrape(tmp_path):
    """scrape(*servers) starts Prometheus with the shipped configuration, and gives its API."""
    started = []

    def start(*servers):
        config = yaml.safe_load((MONITORING / "prometheus.yml").read_text())
        config["global"] |= {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(MONITORING / name) for name in config["rule_files"]]
        config["scrape_configs"][0]["static_configs"][0]["targets"] = [
            f"127.0.0.1:{server.port}" for server in servers]
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        address, log = f"127.0.0.1:{free_port()}", tmp_path / "prometheus.log"
        with log.open("wb") as output:
            started.append(subprocess.Popen(
                ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                 f"--web.listen-address={address}"], cwd=tmp_path, stderr=output))
        wait_until(lambda: started[0].poll() is not None or "is ready" in log.read_text())
        assert started[0].returncode is None, log.read_text()

        def ask(path, **query):
            url = f"http://{address}/api/v1/{path}?{urlencode(query)}"
            with urlopen(url, timeout=PATIENCE) as reply:
                return json.load(reply)["data"]

        return ask

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_prometheus_finds_all_that_the_alerts_and_the_dashboard_ask_for(serve, data, scrape):
    primary = serve("--litestream")
    primary.load(data)
    primary.train("popular")
    primary.recommend("u1")
    ask = scrape(primary, serve("--replica", db=primary.db))
    promtool("check", "metrics", stdin=primary.get("/metrics"))

    def has_result(expression):
        return bool(ask("query", query=expression)["result"])

    wait_until(lambda: has_result("count(count_over_time(kgrec_ready[1m]) >= 2) == 2"), "scrapes")
    assert [graph for graph in GRAPHS if not has_result(graph)] == []

    # An alert is silent both when all is well and when it names nothing, so look up its parts.
    selectors = {selector.replace('"5.."', '"2.."') for rule in RULES for selector in
                 re.findall(r"\b(?:kgrec_\w+|process_\w+|up)(?:\{.*?\})?", rule["expr"])}
    assert [selector for selector in selectors if not has_result(selector)] == []

    def evaluated():
        rules = ask("rules")["groups"][0]["rules"]
        return all(rule["health"] != "unknown" for rule in rules) and rules

    assert [rule["health"] for rule in wait_until(evaluated)] == ["ok"] * len(RULES)
