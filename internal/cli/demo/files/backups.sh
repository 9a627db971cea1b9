# Stands in for an agent that always fails, to show a retry and then an alert.
cat >/dev/null
sleep 1
echo "the backup server does not answer (this agent is scripted to fail)" >&2
exit 1
