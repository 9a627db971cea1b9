# Stands in for a model that starts a long command, and is woken by its result.
prompt=$(cat)
sleep 2

case $prompt in
*"Run the slow tests"*)
	rouse tool spawn '{"name": "slow-tests", "command": "sleep 8; echo 412 passed"}' >/dev/null || exit
	echo "The slow tests are running. I'll report when they end."
	;;
*"412 passed"*) echo "All 412 slow tests passed." ;;
*) echo "I am only a script, and know nothing but the slow tests. Your own agent would answer that." ;;
esac
