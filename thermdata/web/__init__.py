"""The Streamlit app: its pages, the editor, and the routes that the editor calls."""
