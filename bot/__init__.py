"""The program: settings, wiring, command line, API and pages. Internal to sayso."""
