# Stands in for a command that should not run without a person's approval.
echo "rolling out to 12 servers"
