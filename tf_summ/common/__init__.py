"""What every other package needs: errors, files, progress lines and flags."""
