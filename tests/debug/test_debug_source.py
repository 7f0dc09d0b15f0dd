"""A missing source file comes through Source Link, from a server on this machine."""

import json

import pytest
from builds import repaired
from debug.exhibits import DEBUG, SOURCE_ROOT, assert_calm, setups
from debuggers import debug, marked_line
from source.serving import Server
from tools import aotsym


@pytest.mark.parametrize("setup", setups(DEBUG, variants=[DEBUG]))
def test_source_is_downloaded_only_once_allowed(setup, tmp_path):
    kind, variant = setup
    build = repaired(variant).copy_to(tmp_path / "it's here")
    with Server() as server:
        server.files["/Program.cs"] = (build.project / "Program.cs").read_bytes()
        server.files["/Exhibits.cs"] = b"not what was compiled"
        links = tmp_path / "links.json"
        links.write_text(json.dumps({"documents": {f"{SOURCE_ROOT}*": f"{server.url}/*"}}))
        aotsym("sourcelink", "inject", build.debug, "--map", links)

        with debug(kind, build, extension=True, env=server.environment(tmp_path)) as d:
            listing = f"list {marked_line(build.project, 'VALUES')[1]}"
            d.run_to("VALUES")
            assert "// VALUES" not in d.command(listing)
            assert "are off" in d.dotnet("source")
            assert server.requests == []

            assert d.dotnet("source on") == f"aotsym: got {SOURCE_ROOT}Program.cs; `list` shows it"
            assert "sink++; // VALUES" in d.command(listing)
            assert "sink++; // VALUES" in d.command("frame" if d.is_gdb else "frame select 0")

            d.run_to("PREMIUM")
            assert [path for path, _ in server.requests] == ["/Program.cs", "/Exhibits.cs"]
            assert "its checksum differs" in d.dotnet("source")
            assert server.tunnels == []
            assert_calm(d)
