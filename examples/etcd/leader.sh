# Prints the index of the leader, given the members' addresses in order.
index=0
for address; do
  if etcdctl --endpoints "$address" endpoint status | grep -q ', true, '; then
    echo $index
    exit
  fi
  index=$((index + 1))
done
echo "no member is the leader" >&2
exit 1
