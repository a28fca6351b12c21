"""One script per lab. Streamlit discovers them in this directory and derives URLs from them."""
