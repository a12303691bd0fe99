"""The compiler for Leia and lmai, and its tools."""
