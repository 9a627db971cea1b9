# Stands in for a model that keeps watch, and mostly has nothing to say.
prompt=$(cat)
sleep 1

case $prompt in
*"Watch the support queue"* | *"Look at the queue again."*)
	echo >>looks
	looks=$(($(wc -l <looks)))
	rouse tool wake_me '{"afterSeconds": 12, "note": "Look at the queue again."}' >/dev/null || exit
	if [ $((looks % 3)) = 1 ]; then
		echo "Ticket $((4200 + looks)) needs you: a customer was **charged twice**, and asks for a refund."
	else
		echo NO_REPLY
	fi
	;;
*) echo "I am only a script, and know nothing but the support queue. Your own agent would answer that." ;;
esac
