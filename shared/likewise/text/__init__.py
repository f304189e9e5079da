"""From a text to its dependency trees and its vectors."""
