"""Decodes the values of a .NET NativeAOT program, and runs the `dotnet` commands.

No module here imports a debugger: each supplies a `host.Host`. Nothing runs or writes the target.
"""
