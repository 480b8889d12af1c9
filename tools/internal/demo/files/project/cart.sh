# total PRICE COUNT: the sum in cents, less 10% from ten items up.
total() {
  sum=$(($1 * $2))
  if [ "$2" -gt 10 ]; then sum=$((sum * 90 / 100)); fi
  echo "$sum"
}
