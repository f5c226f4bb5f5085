"""What an operator needs: metrics, backups."""
