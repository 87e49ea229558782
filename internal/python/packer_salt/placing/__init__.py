"""Places the trees and configuration files, and keeps the guest's own files safe."""
