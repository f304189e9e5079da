"""The kernel service: parses in, kernel values against every landmark out."""
